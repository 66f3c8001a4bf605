import { useMutation } from "@tanstack/react-query";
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
import { READ_ONCE } from "../parts/report/read-once";
import { ReportTable } from "../parts/report/report-table";
import { Sum } from "../parts/sum";
import { Tabs } from "../parts/tabs";
import { useWords } from "../words";

const GROUPS: Report["by"][] = ["day", "rule", "station", "category", "type"];
/** Ten years. An older month can be named in the address. */
const MONTHS_OFFERED = 120;

export function ReportsPage(): ReactNode {
  const words = useWords().reports;
  const formats = useFormats();
  const navigate = useNavigate();
  const [params] = useSearchParams();
  const thisMonth = formats.today().slice(0, 7);
  const month = [params.get("month") ?? ""].find(isMonth) ?? thisMonth;
  const by = GROUPS.find((group) => group === params.get("by")) ?? "day";
  const period = periodOf(month);
  // One answer for the whole page, so that it has one total.
  const query = api.useQuery(
    "get",
    "/v1/reports",
    { params: { query: { ...period, by, withDays: "true" } } },
    // The same month stays while its next grouping comes, so that the tab which was pressed keeps the focus.
    {
      ...READ_ONCE,
      placeholderData: (last) => ((last as Report | undefined)?.from === period.from ? last : undefined),
    },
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
      <Loaded key={month} query={query}>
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
                <p className="quiet">
                  {!report.closed && report.asOf && words.asOf(formats.time(report.asOf))}
                  {report.closed ? words.closedHint : words.openHint}
                </p>
              </section>
              <section className="card">
                <header>
                  <h2>{words.chart}</h2>
                  {report.imported !== 0 && <span className="quiet">{words.withoutImports}</span>}
                </header>
                {report.days?.length ? (
                  <DayChart days={daysOf(month)} rows={report.days} />
                ) : (
                  <p className="none quiet">{words.nothing}</p>
                )}
              </section>
            </div>
            <Breakdown month={month} by={by} report={report} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Breakdown({ month, by, report }: { month: string; by: Report["by"]; report: Report }): ReactNode {
  const words = useWords().reports;
  const { language } = useFormats();
  const query = { ...periodOf(month), by };
  const saving = useMutation<void, RequestError>({ mutationFn: () => saveCsv(query, language) });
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
      {report.rows.length > 0 ? (
        <ReportTable report={report} />
      ) : (
        <p className="none quiet">{words.noRows}</p>
      )}
    </section>
  );
}

/** A link cannot carry the token, so the file is fetched first. */
async function saveCsv(
  { from, to, by }: Pick<Report, "from" | "to" | "by">,
  language: string,
): Promise<void> {
  const response = await fetchWithToken(
    new Request(`./v1/reports?${new URLSearchParams({ from, to, by, language, format: "csv" })}`),
  );
  const file = await response.blob().catch(() => Promise.reject(new RequestError("no_answer")));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = `points-${from}-to-${to}-by-${by}.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}
