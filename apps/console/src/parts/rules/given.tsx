import type { ReactNode } from "react";
import { api } from "../../api";
import { useFormats } from "../../formats";
import { periodOf } from "../../months";
import { useWords } from "../../words";
import { Facts } from "../facts";
import { READ_ONCE } from "../report/read-once";

/** What each rule has ever given, less what refunds have taken back. */
export const useTotals = () =>
  api.useQuery("get", "/v1/rules/totals", undefined, {
    select: ({ totals }) => new Map(totals.map(({ rule, given }) => [rule, given])),
  });

interface Props {
  name: string;
  budget: number | undefined;
  totals: Map<string, number>;
}

export function Given({ name, budget, totals }: Props): ReactNode {
  const words = useWords().rules.given;
  const formats = useFormats();
  // All the cards share one answer.
  const month = api.useQuery(
    "get",
    "/v1/reports",
    { params: { query: { ...periodOf(formats.today().slice(0, 7)), by: "rule" } } },
    { ...READ_ONCE, refetchOnMount: false },
  );
  const { earned = 0, takenBack = 0 } = month.data?.rows.find(({ key }) => key === name) ?? {};
  const given = totals.get(name) ?? 0;
  const unknown = month.error ? words.unknown : "…";
  return (
    <div className="given" title={words.net}>
      <Facts
        layout="figures"
        facts={[
          [words.thisMonth, month.data ? formats.number(earned + takenBack) : unknown],
          [words.ever, formats.number(given)],
          [words.left, budget !== undefined && formats.number(Math.max(budget - given, 0))],
        ]}
      />
      {budget !== undefined && <progress value={given} max={budget} aria-label={words.spent} />}
    </div>
  );
}
