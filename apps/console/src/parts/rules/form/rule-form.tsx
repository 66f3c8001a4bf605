import {
  type FileValues,
  type Mapping,
  nameOf,
  textAt,
  valueAt,
  withRuleAt,
  withValue,
} from "@points-ledger/rules/edit";
import { describeRule, lookUp } from "@points-ledger/words";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import type { Mistake, Rule } from "../../../api-types";
import { useFormats } from "../../../formats";
import { links } from "../../../links";
import { useWords } from "../../../words";
import { focus } from "../../focus";
import type { Check } from "../check";
import type { Called } from "../titles";
import { Conditions } from "./conditions";
import { Choice, Text, tidyNumber } from "./controls";
import { Earn } from "./earn";
import type { Form } from "./form";
import { Lifetime } from "./lifetime";
import { useFormWords } from "./mistakes";

interface Props {
  file: FileValues;
  place: number;
  check: Check;
  called: Called;
  onChange(change: (file: FileValues) => FileValues, how?: "typed"): void;
  onClose(isRemoved: boolean): void;
}

const CAPS = ["budget", "dailyCap", "monthlyCap", "lifetimeCap"];
/** The check puts these at `of`, and they are mended elsewhere. */
const MENDED_AT = { silent_on_waiting: "usableAfter", silent_on_expiry: "expiresAfter" };

/** As the parser reads it: one text serves for both languages. */
export function titleIn(rule: Mapping): Pick<Rule, "name" | "title"> {
  const [en, zh] = [textAt(rule, "title") || textAt(rule, "title", "en"), textAt(rule, "title", "zh")];
  return { name: nameOf(rule), title: en || zh ? { en: en || zh, zh: zh || en } : undefined };
}

/** Each change goes into the draft at once. */
export function RuleForm({ file, place, check, called, onChange, onClose }: Props): ReactNode {
  const words = useWords().rules.form;
  const formats = useFormats();
  const describe = useFormWords();
  const rule = file.rules[place] as Mapping;
  const name = nameOf(rule);
  const [hadUnless] = useState(valueAt(rule, "unless") !== undefined);
  const meaning = check.draft?.rules[place];

  const pathOf = ({ path, fault }: Mistake): unknown[] =>
    [lookUp(MENDED_AT, fault.kind) ?? path.slice(2)].flat();
  const write = (changed: Mapping, how?: "typed"): void =>
    onChange((file) => withRuleAt(file, place, changed), how);
  const form: Form = {
    file,
    place,
    rule,
    called,
    replace: (changed) => write(changed),
    set: (path, value) => write(withValue(rule, path, value)),
    about(...path) {
      const mistake = check.mistakes.find(
        (mistake) => mistake.path[1] === place && path.every((key, step) => pathOf(mistake)[step] === key),
      );
      return { label: lookUp(words.labels, path.at(-1) ?? null) ?? "", fault: mistake && describe(mistake) };
    },
    text: (...path) => ({
      ...form.about(...path),
      value: textAt(rule, ...path),
      onChange: (value) => write(withValue(rule, path, value), "typed"),
    }),
  };
  const oncePer = form.text("oncePer");

  return (
    <section className="card stack rule-form">
      <h2 ref={focus} tabIndex={-1}>
        {called(name)}
      </h2>
      <p className="rule-sentence inset">
        {meaning ? describeRule(meaning, formats, called) : words.noSentence}
      </p>
      <fieldset>
        <legend>{words.groups.names}</legend>
        <Naming form={form} onTitle={(title) => write(withValue(rule, ["title"], title), "typed")} />
      </fieldset>
      <fieldset>
        <legend>{words.groups.earn}</legend>
        <Earn form={form} />
      </fieldset>
      <fieldset>
        <legend>{words.groups.when}</legend>
        <p className="quiet">{words.whenHint}</p>
        <Conditions form={form} part="when" />
      </fieldset>
      <details open={hadUnless}>
        <summary>{words.groups.unless}</summary>
        <fieldset aria-label={words.groups.unless}>
          <p className="quiet">{words.unlessHint}</p>
          <Conditions form={form} part="unless" />
        </fieldset>
      </details>
      <fieldset>
        <legend>{words.groups.limits}</legend>
        <div className="controls">
          {CAPS.map((cap) => (
            <Text
              key={cap}
              {...form.text(cap)}
              inputMode="numeric"
              tidy={tidyNumber}
              placeholder={words.noLimit}
            />
          ))}
          <Choice {...oncePer} value={oncePer.value.toLowerCase()} choices={words.periods} />
        </div>
      </fieldset>
      <fieldset>
        <legend>{words.groups.lifetime}</legend>
        <Lifetime form={form} />
      </fieldset>
      <div className="buttons">
        <button
          type="button"
          onClick={() => {
            onChange((file) => ({ ...file, rules: file.rules.toSpliced(place, 1) }));
            onClose(true);
          }}
        >
          {words.remove}
        </button>
        <button type="button" className="primary" onClick={() => onClose(false)}>
          {words.done}
        </button>
      </div>
    </section>
  );
}

function Naming({ form, onTitle }: { form: Form; onTitle(title: Mapping): void }): ReactNode {
  const words = useWords().rules.form;
  const navigate = useNavigate();
  const [taken, setTaken] = useState<string>();
  const { rule, file } = form;
  const both = textAt(rule, "title");
  const title = both ? { en: both, zh: both } : valueAt(rule, "title");
  const name = form.text("name");
  function rename(wanted: string): void {
    const isTaken = file.rules.some((other) => nameOf(other) === wanted);
    setTaken(isTaken ? wanted : undefined);
    if (isTaken) return;
    form.set(["name"], wanted);
    navigate(links.editRules({ rule: wanted }), { replace: true });
  }
  return (
    <div className="controls">
      {["zh", "en"].map((language) => (
        <Text
          key={language}
          {...form.about("title", language)}
          lang={language}
          hint={language === "zh" ? words.titleHint : undefined}
          value={textAt(title, language)}
          onChange={(text) => onTitle(withValue(title, [language], text))}
        />
      ))}
      <Text
        {...name}
        isWhole
        isRequired
        hint={words.nameHint}
        fault={taken ? words.taken(taken) : name.fault}
        onChange={rename}
      />
    </div>
  );
}
