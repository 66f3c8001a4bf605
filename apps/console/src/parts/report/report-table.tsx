import { nameOfType } from "@points-ledger/words";
import type { ReactNode } from "react";
import { api } from "../../api";
import type { Report, ReportRow } from "../../api-types";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { useTitles } from "../rules/titles";
import { MOVEMENTS } from "../sum";

export function ReportTable({ report }: { report: Report }): ReactNode {
  const { reports: words, movements } = useWords();
  const formats = useFormats();
  const { by, rows } = report;
  const called = useTitles(api.useQuery("get", "/v1/rules", undefined, { enabled: by === "rule" }).data);
  const moved = MOVEMENTS.filter((name) => rows.some((row) => row[name] !== 0));
  const columns = by === "day" ? (["opening", ...moved, "closing"] as const) : moved;
  const isOwed = (name: string): name is "opening" | "closing" => name === "opening" || name === "closing";
  const cells = (row: Omit<ReportRow, "key">): ReactNode =>
    columns.map((name) => (
      <td key={name} className={row[name] ? undefined : "quiet"}>
        {formats[isOwed(name) ? "number" : "signed"](row[name] ?? 0)}
      </td>
    ));
  const labelOf = (key: string | null): ReactNode => {
    if (key === null) return words.none[by];
    if (by === "type") return nameOfType(key, formats);
    return by === "rule" && called(key) !== key ? (
      <>
        {called(key)} <code className="chip">{key}</code>
      </>
    ) : (
      key
    );
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: on a narrow screen it scrolls, and the keyboard must be able to do that.
    <div className="report-table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col">{words.groups[by]}</th>
            {columns.map((name) => (
              <th key={name} scope="col">
                {isOwed(name) ? words.columns[name] : movements[name]}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.key ?? ""}>
              <th scope="row">{labelOf(row.key)}</th>
              {cells(row)}
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">{words.total}</th>
            {cells(report)}
          </tr>
        </tfoot>
      </table>
    </div>
  );
}
