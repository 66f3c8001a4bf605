// Every account as it is now, for an export. `tx` must see one snapshot throughout.
import { END } from "@points-ledger/balance";
import { pagesOf, type Sql } from "@points-ledger/postgres";
import type { AccountStatus } from "../decide/account.js";
import type { AccountRow } from "../decide/facts.js";
import { WorkingSet } from "../decide/working-set.js";
import { ACCOUNT } from "../store/accounts.js";
import { Loader } from "../store/load.js";
import { RulesCache } from "../store/rules.js";
import { type Look, lookNow } from "./look.js";

const PAGE_ROWS = 2_000;

export interface ExportedBalance {
  userId: string;
  balance: number;
  held: number;
  pending: number;
  status: AccountStatus;
  expiring: number;
  seq: number;
}

export interface ExportedExpiry {
  userId: string;
  points: number;
  expiresAt: string;
}

export function everyBalance(tx: Sql, now: number): AsyncGenerator<ExportedBalance[]> {
  // biome-ignore lint/correctness/useYield: catching up has read all that it needs
  return lookAtAll(tx, now, "true", function* ({ userId, balance, held, pending, status, points, stored }) {
    return [{ userId, balance, held, pending, status, expiring: points.expiring, seq: stored.seq }];
  });
}

/** The points that will expire later than `after`, and no later than `through`. */
export function everyExpiry(
  tx: Sql,
  now: number,
  after = now,
  through?: number,
): AsyncGenerator<ExportedExpiry[]> {
  const until = through === undefined ? END : [through + 1];
  const isDue = `due_at <= to_timestamp(${through === undefined ? "'infinity'" : Math.ceil(through / 1000)})`;
  return lookAtAll(tx, now, isDue, function* ({ userId, points }) {
    const dates = yield* points.expiries.between([Math.max(after, now, points.asOf) + 1], until);
    return dates.map(([time, points]) => ({ userId, points, expiresAt: new Date(time).toISOString() }));
  });
}

async function* lookAtAll<Row>(
  tx: Sql,
  now: number,
  which: string,
  look: Look<Row[]>,
): AsyncGenerator<Row[]> {
  const rules = new RulesCache();
  const select = `SELECT ${ACCOUNT} FROM point_account WHERE seq > 0 AND ${which} ORDER BY user_id`;
  const page: Row[] = [];
  for await (const accounts of pagesOf<AccountRow>(tx, select))
    for (const account of accounts) {
      // A set for each, so that no more than one long account is in memory.
      const set = new WorkingSet(rules.parsed);
      set.add({ accounts: [account] });
      const rows = await new Loader(tx, set, rules, false).run(lookNow(set, account.userId, now, look));
      for (const row of rows) if (page.push(row) === PAGE_ROWS) yield page.splice(0);
    }
  yield page;
}
