import { type ReactNode, useState } from "react";
import type { Simulation } from "../../api-types";
import { useFormats } from "../../formats";
import { monthsAfter, periodOf } from "../../months";
import { useWords } from "../../words";
import { Facts } from "../facts";
import { ErrorNotice } from "../loaded";
import { Notice } from "../notice";
import { useSimulation } from "./simulation";

/** What the draft would have awarded. `isValid`: it has been checked, and has no mistakes. */
export function Cost({ source, isValid }: { source: string; isValid: boolean }): ReactNode {
  const words = useWords().rules.cost;
  const formats = useFormats();
  const [days, setDays] = useState(() => periodOf(monthsAfter(formats.today().slice(0, 7), -1)));
  const { isRunning, progress, question, result, error, start, stop } = useSimulation();
  const isOutdated = question?.source !== source || question.from !== days.from || question.to !== days.to;

  return (
    <section className="card stack cost">
      <header>
        <h2>{words.title}</h2>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (!isRunning) start({ source, ...days });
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
          <button type="submit" disabled={!isValid || isRunning}>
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
      {result?.events === 0 && <Notice tone="plain">{words.nothing}</Notice>}
      {result && result.events > 0 && (
        <div className={isOutdated ? "stack stale" : "stack"}>
          <Result {...result} />
        </div>
      )}
    </section>
  );
}

function Result({ events, users, before, after, rules, takenBack, declined }: Simulation): ReactNode {
  const words = useWords().rules.cost;
  const formats = useFormats();
  const percent = new Intl.NumberFormat(formats.language, {
    style: "percent",
    signDisplay: "exceptZero",
    maximumFractionDigits: 1,
  });
  const share = before > 0 && after !== before ? ` (${percent.format(after / before - 1)})` : "";
  const most = Math.max(1, ...rules.flatMap((rule) => [rule.before, rule.after]));
  return (
    <>
      {declined && <Notice tone="warn">{words.declined(declined)}</Notice>}
      <Facts
        layout="figures"
        facts={[
          [words.before, formats.number(before)],
          [words.after, formats.number(after)],
          [words.change, formats.signed(after - before) + share],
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
          {rules.map((rule) => (
            <tr key={rule.name}>
              <th scope="row">{rule.name}</th>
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
      <p className="quiet">
        {takenBack && words.takenBack(takenBack.before, takenBack.after)}
        {words.caveat}
      </p>
    </>
  );
}
