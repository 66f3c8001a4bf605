import { type Choice, merge, type Clash as RuleClash, type Side, valuesOf } from "@points-ledger/rules/edit";
import { describeRule } from "@points-ledger/words";
import { type ReactNode, useId, useMemo, useState } from "react";
import type { Draft, Rules } from "../../api-types";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { Loaded } from "../loaded";
import { Notice } from "../notice";
import { Changes } from "./changes";
import { type Edit, withPlainBreaks } from "./draft";
import type { Called } from "./titles";
import { useVersion } from "./version";

interface Props {
  edit: Edit;
  /** What the edit means, if it has no mistakes. */
  draft: Draft | undefined;
  inForce: Rules;
  called: Called;
  onMerged(edit: Edit): void;
}

/** Somebody has applied a version since this draft was begun. */
export function Clash(props: Props): ReactNode {
  const words = useWords().rules.clash;
  const formats = useFormats();
  const { version, author, createTime } = props.inForce;
  // A draft may be newer than the ledger, if that has been restored from a backup.
  const query = useVersion(Math.min(props.edit.basedOn, version));
  return (
    <>
      <Notice tone="warn" title={words.title(version)}>
        {createTime && words.by(author ?? "", formats.time(createTime))}
        {words.hint}
      </Notice>
      <Loaded query={query}>{(base) => <Merging key={version} base={base} {...props} />}</Loaded>
    </>
  );
}

function Merging({ base, edit, draft, inForce, called, onMerged }: Props & { base: Rules }): ReactNode {
  const words = useWords().rules;
  const formats = useFormats();
  const group = useId();
  const [choices, setChoices] = useState<ReadonlyMap<string, Choice>>(new Map());
  const merged = useMemo(() => {
    const sources = {
      base: withPlainBreaks(base.source),
      mine: edit.source,
      theirs: withPlainBreaks(inForce.source),
    };
    return valuesOf(edit.source) && merge(sources, choices);
  }, [base.source, edit.source, inForce.source, choices]);

  const option = ({ name }: RuleClash, choice: Choice, title: string, told: ReactNode): ReactNode => (
    <label key={choice} className="side">
      <input
        type="radio"
        name={group + name}
        checked={choices.get(name) === choice}
        onChange={() => setChoices(new Map(choices).set(name, choice))}
      />
      <b>{title}</b>
      {told}
    </label>
  );

  function sentenceOf(clash: RuleClash, side: Side): string | undefined {
    if (!clash[side]) return words.change.removed;
    const rule = { mine: draft, theirs: inForce }[side]?.rules.find(({ name }) => name === clash[side]?.name);
    return rule && describeRule(rule, formats, called);
  }

  return (
    <section className="card stack merging">
      <h2>{words.changesSince(base.version)}</h2>
      <Changes before={base} after={inForce} />
      {merged?.clashes.map((clash) => (
        <fieldset key={clash.name}>
          <legend>
            {clash.isNew ? words.clash.bothAdded(clash.name) : words.clash.both(called(clash.name.trim()))}
          </legend>
          <div className="sides">
            {(["mine", "theirs"] as const).map((side) => {
              const sentence = sentenceOf(clash, side);
              // A name, a title or a comment is not in the sentence.
              const isTelling = sentence && sentenceOf(clash, "mine") !== sentenceOf(clash, "theirs");
              const title = side === "mine" ? words.yourDraft : words.versionName(inForce.version);
              return option(
                clash,
                side,
                title,
                isTelling ? <span>{sentence}</span> : <code>{clash[side]?.text}</code>,
              );
            })}
            {clash.isNew &&
              option(clash, "both", words.clash.keepBoth, <span>{words.clash.keepBothHint}</span>)}
          </div>
        </fieldset>
      ))}
      <div className="buttons">
        {!merged && <span className="quiet">{words.clash.fixFirst}</span>}
        <button
          type="button"
          className="primary"
          disabled={!merged?.clashes.every(({ name }) => choices.has(name))}
          onClick={() => merged && onMerged({ source: merged.source, basedOn: inForce.version })}
        >
          {words.clash.merge}
        </button>
      </div>
    </section>
  );
}
