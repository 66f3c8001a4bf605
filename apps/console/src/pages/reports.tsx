import { keepPreviousData, useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useNavigate, useSearchParams } from "react-router";
import { api, fetchWithToken, RequestError } from "../api";
import type { Report } from "../api-types";
import { useFormats } from "../formats";
import { links } from "../links";
import { daysOf, isMonth, monthsAfter, nameOfMonth, periodOf } from "../months";
import { ErrorNotice, Loaded } from "../parts/loaded";
import { Page } from "../parts/page";
import { DayChart } from "../parts/report/day-chart";
import { ReportTable } from "../parts/report/report-table";
import { Sum } from "../parts/sum";
import { Tabs } from "../parts/tabs";
import { useWords } from "../words";

const GROUPS: Report["by"][] = ["day", "rule", "station", "category", "type"];
/** Ten years. An older month can be named in the address. */
const MONTHS_OFFERED = 120;
/** An open day is added up from its entries, which is too much work to repeat every few seconds. */
const READ_ONCE = {
  refetchInterval: false,
  refetchOnWindowFocus: false,
  // The route's other answer, CSV, comes only when it is asked for.
  select: (answer: Report | string) => answer as Report,
} as const;

export function ReportsPage(): ReactNode {
  const words = useWords().reports;
  const formats = useFormats();
  const navigate = useNavigate();
  const [params] = useSearchParams();
  const thisMonth = formats.today().slice(0, 7);
  const month = [params.get("month") ?? ""].find(isMonth) ?? thisMonth;
  const by = GROUPS.find((group) => group === params.get("by")) ?? "day";
  const period = periodOf(month);
  const byDay = api.useQuery(
    "get",
    "/v1/reports",
    { params: { query: { ...period, by: "day" } } },
    READ_ONCE,
  );
  const offered = Array.from({ length: MONTHS_OFFERED }, (_, index) => monthsAfter(thisMonth, -index));

  const picker = (
    <select
      aria-label={words.month}
      value={month}
      onChange={({ target }) => navigate(links.reports({ month: target.value, by }))}
    >
      {[...new Set([...offered, month])].map((one) => (
        <option key={one} value={one}>
          {nameOfMonth(one, formats.language)}
        </option>
      ))}
    </select>
  );
  return (
    <Page title={words.title} lead={words.lead} aside={picker}>
      <Loaded key={month} query={byDay}>
        {(report) => (
          <>
            <div className="columns side-first report">
              <section className="card">
                <header>
                  <h2>{nameOfMonth(month, formats.language)}</h2>
                  <span className={report.closed ? "badge good" : "badge busy"}>
                    {report.closed ? words.closed : words.open}
                  </span>
                </header>
                <Sum
                  first={[words.opening, report.opening]}
                  movements={report}
                  total={[report.closed ? words.closing : words.soFar, report.closing]}
                />
                <p className="quiet">{report.closed ? words.closedHint : words.openHint}</p>
              </section>
              <section className="card">
                <header>
                  <h2>{words.chart}</h2>
                  {report.imported !== 0 && <span className="quiet">{words.withoutImports}</span>}
                </header>
                {report.rows.length > 0 ? (
                  <DayChart days={daysOf(month)} rows={report.rows} />
                ) : (
                  <p className="none quiet">{words.nothing}</p>
                )}
              </section>
            </div>
            <Breakdown month={month} query={{ ...period, by }} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Breakdown({
  month,
  query,
}: {
  month: string;
  query: Pick<Report, "from" | "to" | "by">;
}): ReactNode {
  const words = useWords().reports;
  // By day it shares the page's own answer, so the two cannot differ.
  const report = api.useQuery(
    "get",
    "/v1/reports",
    { params: { query } },
    { ...READ_ONCE, refetchOnMount: false, placeholderData: keepPreviousData },
  );
  const saving = useMutation<void, RequestError>({ mutationFn: () => saveCsv(query) });
  return (
    <section className="card">
      <header>
        <Tabs
          label={words.groupBy}
          tabs={GROUPS.map((by) => ({
            to: links.reports({ month, by }),
            label: words.by[by],
            current: by === query.by,
          }))}
        />
        <button type="button" disabled={saving.isPending} onClick={() => saving.mutate()}>
          {words.download}
        </button>
      </header>
      {saving.error && <ErrorNotice error={saving.error} />}
      <Loaded query={report}>
        {(found) =>
          found.rows.length > 0 ? (
            <ReportTable report={found} />
          ) : (
            <p className="none quiet">{words.noRows}</p>
          )
        }
      </Loaded>
    </section>
  );
}

/** A link cannot carry the token, so the file is fetched first. */
async function saveCsv({ from, to, by }: Pick<Report, "from" | "to" | "by">): Promise<void> {
  const response = await fetchWithToken(
    new Request(`./v1/reports?${new URLSearchParams({ from, to, by, format: "csv" })}`),
  );
  const file = await response.blob().catch(() => Promise.reject(new RequestError("no_answer")));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = `points-${from}-to-${to}-by-${by}.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}
