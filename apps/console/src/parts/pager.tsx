import type { ReactNode } from "react";
import { Link, useLocation, useSearchParams } from "react-router";
import { useWords } from "../words";

/** About a screenful. */
const PER_PAGE = 20;

/** The page of a list that the address names. */
export function usePage(): { before?: number; limit: number } {
  return { before: Number(useSearchParams()[0].get("before")) || undefined, limit: PER_PAGE };
}

export function Pager({ next }: { next: number | null | undefined }): ReactNode {
  const words = useWords().failures;
  const [params] = useSearchParams();
  const { before } = usePage();
  // The API's lists go one way only, so the browser's history keeps where each newer page began. 0 is the newest.
  const trail: number[] = useLocation().state?.trail ?? [];
  const link = (label: string, to: number, trail: number[]): ReactNode => {
    const query = new URLSearchParams(params);
    if (to) query.set("before", String(to));
    else query.delete("before");
    return (
      <Link className="button" to={`?${query}`} state={{ trail }}>
        {label}
      </Link>
    );
  };
  return (
    <div className="buttons">
      {before && link(words.newest, 0, [])}
      {trail.length > 0 && link(words.newer, trail.at(-1) as number, trail.slice(0, -1))}
      {next && link(words.older, next, [...trail, before ?? 0])}
    </div>
  );
}
