import type { ReactNode } from "react";
import { api, inPath } from "../../api";
import type { Account, TimelineItem } from "../../api-types";
import { useMay } from "../../caller";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { keyLink, When } from "../facts";
import { Loaded } from "../loaded";
import { Notice } from "../notice";
import { Sum } from "../sum";
import { Timeline } from "../timeline";
import { Adjustment } from "./adjustment";
import { Expiries } from "./expiries";
import { History } from "./history";
import { Status } from "./status";

interface Props {
  userId: string;
  /** This user's events that are still in the services' own databases. */
  inOutboxes: TimelineItem[];
  children: ReactNode;
}

/** The history is read on its own, so it does not wait for a very large account to be added up. */
export function UserView({ userId, inOutboxes, children }: Props): ReactNode {
  const words = useWords().user;
  const may = useMay();
  const query = api.useQuery("get", "/v1/users/{id}/account", { params: { path: { id: inPath(userId) } } });
  const account = query.data;
  const underWay = [...(account?.underWay ?? []), ...inOutboxes].reverse();
  return (
    <>
      {account?.entries === 0 && (
        <Notice tone="warn" title={words.unknown}>
          {words.unknownHint}
        </Notice>
      )}
      {account && <Status account={account} />}
      <Loaded query={query}>{(account) => <Figures {...account} />}</Loaded>
      <div className={query.isError ? "user stale" : "user"}>
        <div className="stack">
          {may.adjust && <Adjustment userId={userId} account={account} />}
          {account && (
            <section className="card">
              <header>
                <h2>{words.totals}</h2>
                <span className="quiet">{words.entries(account.entries)}</span>
              </header>
              <Sum
                movements={account.totals}
                total={[
                  account.held || account.pending ? words.together : words.available,
                  account.balance + account.held + account.pending,
                ]}
              />
            </section>
          )}
          {account && account.withheld.length > 0 && <Withheld rows={account.withheld} />}
          {account && account.expiring > 0 && (
            <Expiries userId={userId} total={account.expiring} isQuiet={query.isError} />
          )}
        </div>
        <div className="stack">
          {children}
          {underWay.length > 0 && (
            <section className="card under-way">
              <header>
                <h2>{words.underWay}</h2>
                <span className="quiet">{words.underWayHint}</span>
              </header>
              <Timeline items={underWay} known={[userId]} />
            </section>
          )}
          {account?.truncated && <Notice tone="plain">{words.manyUnderWay}</Notice>}
          <History userId={userId} isQuiet={query.isError} />
        </div>
      </div>
    </>
  );
}

function Figures({ balance, held, pending, expiring }: Account): ReactNode {
  const words = useWords().user;
  const formats = useFormats();
  const about =
    balance < 0
      ? words.debt
      : balance === 0
        ? words.nothingToSpend
        : expiring > 0
          ? words.expiring(expiring)
          : words.noExpiry;
  const figures = [
    [words.available, balance, about],
    [words.held, held, words.heldHint],
    [words.pending, pending, words.pendingHint],
  ] as const;
  return (
    <div className="balance">
      {figures.map(([label, points, hint]) => (
        <section key={label} className="card">
          <h2>{label}</h2>
          <strong className={points < 0 ? "bad" : undefined}>{formats.number(points)}</strong>
          <p>{hint}</p>
        </section>
      ))}
    </div>
  );
}

function Withheld({ rows }: { rows: Account["withheld"] }): ReactNode {
  const words = useWords().user;
  const formats = useFormats();
  return (
    <section className="card">
      <header>
        <h2>{words.withheld}</h2>
      </header>
      <ul className="dated">
        {rows.map(({ kind, points, until, reqId, orderNo }) => (
          <li key={`${reqId} ${until}`}>
            <div>
              {words.until[kind]} {keyLink(orderNo ?? reqId, "order")}
              <br />
              <When time={until} />
            </div>
            <b>{formats.number(points)}</b>
          </li>
        ))}
      </ul>
    </section>
  );
}
