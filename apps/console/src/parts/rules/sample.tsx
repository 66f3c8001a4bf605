import { describeCause, describeObstacle, labelOfKey, nameOfPayMethod } from "@points-ledger/words";
import { keepPreviousData } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { api } from "../../api";
import type { Draft, Rule, SampleResult } from "../../api-types";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { ErrorNotice } from "../loaded";
import type { Check } from "./check";
import { Choice, Text, tidyNumber } from "./form/controls";
import { useStations } from "./form/stations";
import { eventOf, fieldsOf, type SampleField, type SampleValues, sampleFor } from "./sample-event";
import { useSettled } from "./settled";
import type { Called } from "./titles";

interface Props {
  source: string;
  check: Check;
  inForce: Draft;
  /** The one whose form is open. The sample follows it, in all that has not been changed by hand. */
  rule: Rule | undefined;
  called: Called;
}

export function Sample({ source, check, inForce, rule: current, called }: Props): ReactNode {
  const { sample: words, form } = useWords().rules;
  const formats = useFormats();
  const stations = useStations();
  const titleId = useId();
  const [changes, setChanges] = useState<Partial<SampleValues>>({});
  // While the draft has a mistake, the sample stays as it was.
  const [rule, setRule] = useState(current);
  if (current && current !== rule) setRule(current);
  const file = check.draft ?? inForce;
  const sample = { ...sampleFor(rule, file, formats.today()), ...changes };
  const change = (more: Partial<SampleValues>): void => setChanges({ ...changes, ...more });

  const asked = JSON.stringify({ event: eventOf(sample), first: sample.first });
  const settled = useSettled(asked);
  const query = api.useQuery(
    "post",
    "/v1/rules/sample",
    { body: { source, ...JSON.parse(settled) } },
    { enabled: check.isCurrent && check.draft !== undefined, placeholderData: keepPreviousData },
  );

  const attributeNames = new Set(
    [...file.rules, ...inForce.rules]
      .filter(({ on }) => on === sample.type)
      .flatMap(({ when, unless }) => Object.keys({ ...when?.attributes, ...unless?.attributes })),
  );
  const attributes = new Map(Object.entries(sample.attributes));
  const choicesFor = (field: "payMethod" | "action", names: string[] = []): Record<string, string> =>
    Object.fromEntries(
      names.map((name) => [name, (field === "payMethod" && nameOfPayMethod(name, formats)) || name]),
    );

  function control(field: SampleField): ReactNode {
    const common = {
      label: words.fields[field],
      value: sample[field],
      onChange: (value: string) => change({ [field]: value }),
    };
    if (field === "stationId") return <Text key={field} {...common} suggestions={stations} />;
    if (field === "amount" || field === "kwh")
      return <Text key={field} {...common} inputMode="decimal" tidy={tidyNumber} />;
    return (
      <Choice
        key={field}
        {...common}
        choices={choicesFor(field, field === "action" ? file.actions : file.payMethods)}
      />
    );
  }

  function outcome(): ReactNode {
    if (check.mistakes.length > 0) return <p className="quiet">{words.fixFirst}</p>;
    if (query.error?.code === "invalid") return <p className="fault">{words.invalid}</p>;
    if (query.error) return <ErrorNotice error={query.error} />;
    return query.data && <Results {...query.data} open={rule?.name} called={called} />;
  }

  return (
    <section className="card stack sample" aria-labelledby={titleId}>
      <h2 id={titleId}>{words.title}</h2>
      <div
        aria-live="polite"
        aria-busy={asked !== settled || !check.isCurrent || (query.isPlaceholderData && query.isFetching)}
      >
        {outcome()}
      </div>
      <div className="controls">
        <Choice
          label={form.labels.on}
          choices={form.events}
          value={sample.type}
          onChange={(type) => change({ type: type as Rule["on"] })}
        />
        {fieldsOf(sample.type).map(control)}
        {[...attributeNames].map((name) => (
          <Text
            key={name}
            label={name}
            value={attributes.get(name) ?? ""}
            onChange={(value) => change({ attributes: { ...sample.attributes, [name]: value } })}
          />
        ))}
        <Text
          type="datetime-local"
          label={words.time}
          value={sample.time}
          onChange={(time) => change({ time })}
        />
      </div>
      <label className="tick">
        <input
          type="checkbox"
          checked={sample.first}
          onChange={({ target }) => change({ first: target.checked })}
        />
        {words.first}
      </label>
      <p className="quiet">{words.hint}</p>
    </section>
  );
}

interface ResultProps {
  inForce: SampleResult;
  draft: SampleResult;
  open: string | undefined;
  called: Called;
}

function Results({ inForce, draft, open, called }: ResultProps): ReactNode {
  const words = useWords().rules;
  const formats = useFormats();
  const sides = Object.entries({ inForce, draft });
  const names = new Set(
    [...draft.awards, ...inForce.awards].flatMap(({ rule, points }) =>
      points > 0 || rule === open ? rule : [],
    ),
  );
  const notes = [
    ...draft.skipped.flatMap(({ rule, obstacle }) =>
      rule === open ? words.sample.about(called(rule), describeObstacle(obstacle, formats)) : [],
    ),
    ...draft.awards.flatMap(({ rule, beforeCap, limit }) =>
      beforeCap && limit && names.has(rule)
        ? words.sample.about(
            called(rule),
            words.sample.cut(beforeCap, labelOfKey(limit as "budget", formats)),
          )
        : [],
    ),
    ...sides.flatMap(([side, { cause }]) =>
      cause
        ? words.sample.declined(
            side === "draft",
            describeCause(cause as Parameters<typeof describeCause>[0], formats),
          )
        : [],
    ),
  ];
  return (
    <>
      <table className="ruled">
        <thead>
          <tr>
            <th scope="col">{words.cost.rule}</th>
            <th scope="col">{words.sample.now}</th>
            <th scope="col">{words.yourDraft}</th>
          </tr>
        </thead>
        <tbody>
          {[...names].map((name) => (
            <tr key={name}>
              <td>{called(name)}</td>
              {sides.map(([side, { awards }]) => (
                <td key={side}>{formats.number(awards.find(({ rule }) => rule === name)?.points ?? 0)}</td>
              ))}
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <td>{words.sample.total}</td>
            {sides.map(([side, { point }]) => (
              <td key={side}>{formats.number(point)}</td>
            ))}
          </tr>
        </tfoot>
      </table>
      {notes.map((note) => (
        <p key={note} className="quiet">
          {note}
        </p>
      ))}
    </>
  );
}
