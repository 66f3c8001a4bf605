import { nameOfReason, nameOfType } from "@points-ledger/words";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { FailureRow } from "../api-types";
import { type Formats, useFormats } from "../formats";
import { links } from "../links";
import { useWords } from "../words";
import { keyLink } from "./facts";
import { readableError } from "./reason";

type Row = Pick<
  FailureRow,
  "id" | "type" | "reqId" | "userId" | "point" | "amount" | "reason" | "lastError" | "cause"
>;

interface Ticks {
  ids: number[];
  onChange(ids: number[]): void;
  /** Without it, any row can be ticked. */
  among?: number[];
}

interface Props<Shown> {
  rows: Shown[];
  /** The last column: where each row stands. */
  standing: [heading: string, cell: (row: Shown) => ReactNode];
  /** With it, each row has a checkbox. */
  ticks?: Ticks;
  /** Whether its error is one that it had before it was sent again. */
  isPast?(row: Shown): boolean;
}

export function FailureTable<Shown extends Row>({
  rows,
  standing: [heading, cell],
  ticks,
  isPast,
}: Props<Shown>): ReactNode {
  const { failure, failures, fields } = useWords();
  const formats = useFormats();
  return (
    <table className="ruled failure-table">
      <thead>
        <tr>
          <th className="row">
            {ticks && <Tick ticks={ticks} ids={rows.map(({ id }) => id)} label={failures.tickPage} />}
            {failure.row}
          </th>
          <th className="event">{failure.event}</th>
          <th className="user">{fields.userId}</th>
          <th className="worth">{failure.worth}</th>
          <th className="error">{failure.error}</th>
          <th className="standing">{heading}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.id} className={ticks?.ids.includes(row.id) ? "ticked" : undefined}>
            <td className="row">
              {ticks && <Tick ticks={ticks} ids={[row.id]} label={failures.tick(row.id)} />}
              <Link to={links.failure(row.id)} aria-label={failure.title(row.id)}>
                #{row.id}
              </Link>
            </td>
            <td className="event">
              {nameOfType(row.type, formats)}
              <span className="id quiet one-line" title={row.reqId ?? undefined}>
                {row.reqId}
              </span>
            </td>
            <td className="user one-line">{keyLink(row.userId)}</td>
            <td className="worth">
              {row.point !== null && <div>{failure.points(row.point)}</div>}
              {row.amount !== null && <div>{failure.amount(formats.amount(row.amount))}</div>}
            </td>
            <td className="error">
              <Link className="two-lines" to={links.failure(row.id)} tabIndex={-1}>
                {isPast?.(row) ? (
                  <span className="past">{failure.was(errorOf(row, formats))}</span>
                ) : (
                  errorOf(row, formats)
                )}
              </Link>
            </td>
            <td className="standing">{cell(row)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A server's own words are English, so in another language the reason's name goes before them. */
function errorOf(row: Row, formats: Formats): string {
  const error = readableError(row, formats);
  const isForeign = formats.language !== "en" && error === row.lastError;
  const reason =
    row.reason !== null && (!error || isForeign) ? nameOfReason(row.reason, formats, row.cause) : undefined;
  return [reason, error].filter(Boolean).join(" · ");
}

function Tick({ ticks, ids: offered, label }: { ticks: Ticks; ids: number[]; label: string }): ReactNode {
  const ids = offered.filter((id) => ticks.among?.includes(id) ?? true);
  const others = ticks.ids.filter((id) => !ids.includes(id));
  return (
    <input
      type="checkbox"
      aria-label={label}
      disabled={ids.length === 0}
      checked={ids.length > 0 && ids.every((id) => ticks.ids.includes(id))}
      onChange={({ target }) => ticks.onChange(target.checked ? [...others, ...ids] : others)}
    />
  );
}

/** Under a table with ticks: how many there are, and what can be done with them. */
export function TickedBar({
  ticks: { ids, onChange },
  children,
}: {
  ticks: Ticks;
  children: ReactNode;
}): ReactNode {
  const words = useWords().failures;
  return (
    ids.length > 0 && (
      <section className="ticked-bar buttons" aria-label={words.ticked(ids.length)}>
        <strong>{words.ticked(ids.length)}</strong>
        <button type="button" className="bare" onClick={() => onChange([])}>
          {words.untick}
        </button>
        {children}
      </section>
    )
  );
}
