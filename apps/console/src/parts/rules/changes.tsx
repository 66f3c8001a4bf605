import { describeEarn, nameOfType, provisionsOf } from "@points-ledger/words";
import type { ReactNode } from "react";
import type { Draft } from "../../api-types";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { useTitles } from "./titles";

const TONES = { added: "good", removed: "bad", changed: "busy" };

/** Each rule, and each of the file's lists, as labelled sentences under its heading. */
type Described = Map<string, { heading: string; facts: Map<string, string> }>;

/** What differs between two files, in the reader's language. */
export function Changes({ before, after }: { before: Draft; after: Draft }): ReactNode {
  const words = useWords().rules;
  const formats = useFormats();
  const called = useTitles(after, before);

  function describe({ payMethods, actions, rules }: Draft): Described {
    const described: Described = new Map();
    for (const rule of rules) {
      const facts = new Map([
        [words.form.labels.name, rule.name],
        [words.event, nameOfType(rule.on, formats) ?? rule.on],
        [words.earns, describeEarn(rule.earn, formats, called)],
      ]);
      for (const { label, clauses } of provisionsOf(rule, formats)) facts.set(label, words.allOf(clauses));
      described.set(`rule ${rule.name}`, { heading: called(rule.name), facts });
    }
    for (const [heading, names] of [
      [words.payMethods, payMethods] as const,
      [words.actions, actions] as const,
    ])
      if (names)
        described.set(heading, { heading, facts: new Map([[words.list, names.toSorted().join(", ")]]) });
    return described;
  }

  const [old, current] = [describe(before), describe(after)];
  const changes = [...new Map([...current, ...old])].flatMap(([key, { heading }]) => {
    const [was, is] = [old.get(key)?.facts, current.get(key)?.facts];
    const rows = [...new Set([...(is?.keys() ?? []), ...(was?.keys() ?? [])])]
      .map((label) => ({ label, was: was?.get(label), is: is?.get(label) }))
      .filter((row) => row.was !== row.is);
    const kind = !was ? ("added" as const) : is ? ("changed" as const) : ("removed" as const);
    return rows.length > 0 ? { key, heading, kind, rows } : [];
  });

  if (changes.length === 0) return <p className="quiet">{words.noChange}</p>;
  return (
    <ul className="rule-changes">
      {changes.map(({ key, heading, kind, rows }) => (
        <li key={key}>
          <h3>
            {heading} <span className={`badge ${TONES[kind]}`}>{words.change[kind]}</span>
          </h3>
          <dl>
            {rows.map(({ label, was, is }) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd>
                  {was && <del>{was}</del>}
                  {is && <ins>{is}</ins>}
                </dd>
              </div>
            ))}
          </dl>
        </li>
      ))}
    </ul>
  );
}
