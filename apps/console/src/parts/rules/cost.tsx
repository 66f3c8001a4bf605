import { type ReactNode, useState } from "react";
import type { Draft, Rules, Simulation } from "../../api-types";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { Facts } from "../facts";
import { ErrorNotice } from "../loaded";
import { Notice } from "../notice";
import { daysOfChange } from "./cost-days";
import { useSimulation } from "./simulation";
import type { Called } from "./titles";

interface Props {
  source: string;
  draft: Draft | undefined;
  /** It has been checked, and has no mistakes. */
  isValid: boolean;
  inForce: Rules;
  called: Called;
}

/** What the draft would cost, beside the rules in force. */
export function Cost({ source, draft, isValid, inForce, called }: Props): ReactNode {
  const words = useWords().rules.cost;
  const formats = useFormats();
  const [chosen, setDays] = useState<{ from: string; to: string }>();
  const days = chosen ?? daysOfChange(draft ?? inForce, inForce, formats.today());
  const [against, setAgainst] = useState(inForce.version);
  const { isRunning, progress, question, result, error, start, stop } = useSimulation();
  const isOutdated =
    against !== inForce.version ||
    question?.source !== source ||
    question.from !== days.from ||
    question.to !== days.to;

  return (
    <section className="card stack cost">
      <header>
        <h2>{words.title}</h2>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (isRunning) return;
            setAgainst(inForce.version);
            start({ source, ...days });
          }}
        >
          {(["from", "to"] as const).map((end) => (
            <label key={end}>
              <span className="quiet">{words[end]}</span>
              <input
                type="date"
                required
                min={end === "to" ? days.from : "2000-01-01"}
                max="9999-12-31"
                value={days[end]}
                onChange={({ target }) => setDays({ ...days, [end]: target.value })}
              />
            </label>
          ))}
          <button type="submit" disabled={!isValid} aria-disabled={isRunning}>
            {words.run}
          </button>
        </form>
      </header>
      {!question && <p className="quiet">{words.hint}</p>}
      {isRunning && (
        <div className="simulating" role="status">
          <span className="quiet">
            {progress ? words.progress(progress.done, progress.total) : words.counting}
          </span>
          <progress aria-label={words.title} value={progress?.done || undefined} max={progress?.total} />
          <button type="button" onClick={stop}>
            {words.stop}
          </button>
        </div>
      )}
      {error && error.code === "refused" && <Notice tone="bad">{words.tooLong}</Notice>}
      {error && error.code !== "refused" && <ErrorNotice error={error} />}
      {result && isOutdated && <Notice tone="warn">{words.outdated}</Notice>}
      {result?.days && question && (
        <div className="stack" role="status">
          {result.events > 0 && <Headline {...result} />}
          <p>
            {result.days.from === question.from
              ? words.judged(question)
              : words.standIn(question, result.days)}
            {result.events === 0 && words.nothing}
          </p>
        </div>
      )}
      {result && result.events > 0 && <Result {...result} called={called} />}
    </section>
  );
}

function Headline({ before, after }: Simulation): ReactNode {
  const words = useWords().rules.cost;
  const formats = useFormats();
  const percent = new Intl.NumberFormat(formats.language, {
    style: "percent",
    signDisplay: "exceptZero",
    maximumFractionDigits: 1,
  });
  const share = before > 0 && after !== before ? ` (${percent.format(after / before - 1)})` : "";
  return <p className="headline">{words.headline(formats.signed(after - before)) + share}</p>;
}

function Result({
  events,
  users,
  before,
  after,
  rules,
  declined,
  called,
}: Simulation & { called: Called }): ReactNode {
  const words = useWords().rules.cost;
  const formats = useFormats();
  const giving = rules.filter((rule) => rule.before > 0 || rule.after > 0);
  const most = Math.max(1, ...rules.flatMap((rule) => [rule.before, rule.after]));
  return (
    <>
      {declined && <Notice tone="warn">{words.declined(declined)}</Notice>}
      <Facts
        layout="figures"
        facts={[
          [words.before, formats.number(before)],
          [words.after, formats.number(after)],
          [words.events, formats.number(events)],
          [words.users, formats.number(users)],
        ]}
      />
      <table className="cost-chart">
        <thead>
          <tr>
            <th scope="col">{words.rule}</th>
            <th scope="col">
              <span className="key before">{words.before}</span>{" "}
              <span className="key after">{words.after}</span>
            </th>
            <th scope="col">{words.change}</th>
          </tr>
        </thead>
        <tbody>
          {giving.map((rule) => (
            <tr key={rule.name}>
              <th scope="row">{called(rule.name)}</th>
              <td>
                {(["before", "after"] as const).map((side) => (
                  <div key={side} className={`cost-bar ${side}`} title={words[side]}>
                    <i style={{ width: `calc((100% - 6rem) * ${rule[side] / most})` }} />
                    {formats.number(rule[side])}
                  </div>
                ))}
              </td>
              <td className={rule.after === rule.before ? "quiet" : undefined}>
                {formats.signed(rule.after - rule.before)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p className="quiet">{words.caveat}</p>
    </>
  );
}
