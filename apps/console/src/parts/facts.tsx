import type { ReactNode } from "react";
import { Link } from "react-router";
import { useFormats } from "../formats";
import { links } from "../links";

export type Fact = [label: string, value: ReactNode];

/** Labelled values: in `rows`, as large `figures`, or `inline`. Those with no value are left out. */
export function Facts({
  layout,
  facts,
}: {
  layout: "rows" | "figures" | "inline";
  facts: Fact[];
}): ReactNode {
  const shown = facts.filter(([, value]) => value !== null && value !== undefined && value !== false);
  return (
    <dl className={`facts ${layout}`}>
      {shown.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** An id that leads to what is known under it: as a user's id first, unless it is said to be an order's or an event's. */
export function keyLink(key: string | null, as: "search" | "order" = "search"): ReactNode {
  return key ? (
    <Link className="id" to={links[as](key)}>
      {key}
    </Link>
  ) : null;
}

/** The exact time, and how far off that is. */
export function When({ time }: { time: string }): ReactNode {
  const formats = useFormats();
  return (
    <>
      <time dateTime={time}>{formats.time(time)}</time>{" "}
      <span className="quiet whole">{formats.relative(time)}</span>
    </>
  );
}
