import type { ReactNode } from "react";
import { Link, useSearchParams } from "react-router";
import { api } from "../api";
import type { StaffFigures } from "../api-types";
import { useFormats } from "../formats";
import { links } from "../links";
import { DayField } from "../parts/day-field";
import { Facts } from "../parts/facts";
import { Loaded } from "../parts/loaded";
import { Notice } from "../parts/notice";
import { Page } from "../parts/page";
import { Pager, usePage } from "../parts/pager";
import { Timeline } from "../parts/timeline";
import { useWords } from "../words";

const FIGURES = ["adjustments", "given", "taken", "freezes", "unfreezes", "closings"] as const;
const DAY_MS = 86_400_000;
const DAYS_AT_FIRST = 30;
/** The API's limit. */
const MOST_DAYS = 366;
/** A period is added up from its entries, which is too much work to repeat every few seconds. */
const READ_ONCE = { refetchInterval: false } as const;

interface Filter {
  from: string;
  to: string;
  /** Empty for the entries that name nobody. */
  actor?: string;
}

/** Lines by person and day. Narrowed to one person and one day, it shows the entries themselves. */
export function StaffPage(): ReactNode {
  const { staff: words, user } = useWords();
  const formats = useFormats();
  const [params, setParams] = useSearchParams();
  const dayIn = (name: string): string | undefined =>
    [params.get(name) ?? ""].find((day) => Date.parse(day) > 0);
  const to = dayIn("to") ?? formats.today();
  const from =
    dayIn("from") ?? new Date(Date.parse(to) - (DAYS_AT_FIRST - 1) * DAY_MS).toISOString().slice(0, 10);
  const actor = params.get("actor") ?? undefined;
  const days = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  const choose = (days: Partial<Filter>): void =>
    setParams({ from, to, ...(actor !== undefined && { actor }), ...days }, { replace: true });

  return (
    <Page
      key={actor}
      title={actor === undefined ? words.title : actor || words.nobody}
      lead={actor === undefined ? words.lead : words.title}
      back={
        actor === undefined
          ? undefined
          : { to: links.staff(from === to ? {} : { from, to }), label: words.everybody }
      }
      aside={
        <div className="filters">
          <DayField label={user.from} day={from} onChange={(day) => choose({ from: day })} />
          <DayField label={user.to} day={to} onChange={(day) => choose({ to: day })} />
        </div>
      }
    >
      {days >= 1 && days <= MOST_DAYS ? (
        <Period filter={{ from, to, actor }} />
      ) : (
        <Notice tone="warn">{words.wrongPeriod(MOST_DAYS)}</Notice>
      )}
    </Page>
  );
}

function Period({ filter }: { filter: Filter }): ReactNode {
  const words = useWords().staff;
  const formats = useFormats();
  const page = usePage();
  const isOneLine = filter.actor !== undefined && filter.from === filter.to;
  const query = api.useQuery(
    "get",
    "/v1/staff/days",
    { params: { query: { ...filter, ...(!isOneLine && page) } } },
    READ_ONCE,
  );
  const figure = (figures: StaffFigures, name: keyof StaffFigures): string =>
    name === "given" || name === "taken"
      ? formats.signed(name === "given" ? figures.given : -figures.taken)
      : formats.number(figures[name]);
  return (
    <Loaded key={JSON.stringify(filter)} query={query}>
      {({ totals, days, next }) => (
        <>
          <section className="card staff-totals" aria-label={words.totals}>
            <Facts
              layout="figures"
              facts={FIGURES.map((name) => [words.figures[name], figure(totals, name)])}
            />
          </section>
          <section className="card stack staff-list">
            {days.length === 0 ? (
              <p className="none quiet">{words.nothing}</p>
            ) : isOneLine ? (
              <Entries filter={filter} />
            ) : (
              <>
                <table className="staff-days">
                  <thead>
                    <tr>
                      <th scope="col">{words.day}</th>
                      <th scope="col">{words.person}</th>
                      {FIGURES.map((name) => (
                        <th key={name} scope="col">
                          {words.figures[name]}
                        </th>
                      ))}
                    </tr>
                  </thead>
                  <tbody>
                    {days.map((line) => (
                      <tr key={`${line.day} ${line.actor}`}>
                        <th scope="row">
                          <Link to={links.staff({ from: line.day, to: line.day, actor: line.actor ?? "" })}>
                            {line.day}
                          </Link>
                        </th>
                        <th scope="row">
                          <Link to={links.staff({ ...filter, actor: line.actor ?? "" })}>
                            {line.actor ?? words.nobody}
                          </Link>
                        </th>
                        {FIGURES.map((name) => (
                          <td
                            key={name}
                            data-label={words.figures[name]}
                            className={line[name] ? undefined : "quiet"}
                          >
                            {figure(line, name)}
                          </td>
                        ))}
                      </tr>
                    ))}
                  </tbody>
                </table>
                <Pager next={next} />
              </>
            )}
          </section>
        </>
      )}
    </Loaded>
  );
}

function Entries({ filter }: { filter: Filter }): ReactNode {
  const query = api.useQuery(
    "get",
    "/v1/staff/entries",
    { params: { query: { ...filter, ...usePage() } } },
    READ_ONCE,
  );
  return (
    <Loaded query={query}>
      {({ timeline, next }) => (
        <>
          <Timeline items={timeline} known={[]} />
          <Pager next={next} />
        </>
      )}
    </Loaded>
  );
}
