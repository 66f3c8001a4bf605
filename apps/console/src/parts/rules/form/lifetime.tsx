import { isMultiple, textAt, withValue } from "@points-ledger/rules/edit";
import type { ReactNode } from "react";
import { useWords } from "../../../words";
import { Choice, Text, tidyNumber } from "./controls";
import type { Form } from "./form";

/** `none` is how the file says outright that there is no such time. */
const KEYS = {
  usableAfter: { none: "0 days", units: ["hours", "days", "months", "years"] },
  expiresAfter: { none: "never", units: ["days", "months", "years"] },
} as const;
const USUAL_COUNT = { hours: "48", days: "7", months: "12", years: "1" };
type Unit = keyof typeof USUAL_COUNT;

/** When a rule's points become usable, and when they expire. */
export function Lifetime({ form }: { form: Form }): ReactNode {
  const words = useWords().rules.form;
  const { rule } = form;
  const end = form.text("expiresAtEndOf");
  function setEnd(period: string): void {
    // `never` cannot stand beside an end, and a multiple must have one or the other.
    const after =
      textAt(rule, "expiresAfter").replace(/^never$/i, "") || (!period && isMultiple(rule) ? "never" : "");
    form.replace(withValue(withValue(rule, ["expiresAtEndOf"], period), ["expiresAfter"], after));
  }
  return (
    <>
      <Duration form={form} name="usableAfter" noneWords={words.atOnce} />
      <Duration form={form} name="expiresAfter" noneWords={end.value ? words.onlyAtEnd : words.never} />
      <div className="controls">
        <Choice {...end} choices={words.ends} value={end.value.toLowerCase()} onChange={setEnd} />
      </div>
    </>
  );
}

function Duration({
  form,
  name,
  noneWords,
}: {
  form: Form;
  name: keyof typeof KEYS;
  noneWords: string;
}): ReactNode {
  const words = useWords().rules.form;
  const { none, units } = KEYS[name];
  const { label, value, fault, onChange } = form.text(name);
  const [, count = "", singular] = /^(.*?) *(hour|day|month|year)s?$/.exec(value.toLowerCase()) ?? [];
  const unit = singular && value !== none ? (`${singular}s` as Unit) : undefined;
  const hasEnd = name === "expiresAfter" && textAt(form.rule, "expiresAtEndOf") !== "";
  // A multiple inherits nothing, so the check may want to be told. Until then, nothing must look chosen.
  const isOpen = value === "" && fault !== undefined;

  function choose(choice: string): void {
    if (choice === "none") onChange(isMultiple(form.rule) && !hasEnd ? none : "");
    else onChange(`${unit ? count : USUAL_COUNT[choice as Unit]} ${choice}`);
  }
  return (
    <div className="controls">
      <Choice
        label={label}
        fault={unit ? undefined : fault}
        choices={{ none: noneWords, ...Object.fromEntries(units.map((unit) => [unit, words.after[unit]])) }}
        value={isOpen ? "" : (unit ?? "none")}
        onChange={choose}
      />
      {unit && (
        <Text
          label={words.count[name](words.units[unit])}
          fault={fault}
          inputMode="numeric"
          tidy={tidyNumber}
          isRequired
          value={count}
          onChange={(count) => onChange(`${count} ${unit}`)}
        />
      )}
    </div>
  );
}
