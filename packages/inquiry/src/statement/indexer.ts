// An index of entries by time would slow every write, and would still leave a month to be added up at every read.
// So only long accounts are indexed, afterwards. A statement is the index plus whatever entries have come since.
import type { Database, Sql } from "@points-ledger/postgres";
import { linesOf, MORE_EARNED, MORE_SPENT } from "./lines.js";

/** This many entries are read faster than it is worth indexing them. */
const MOST_UNINDEXED = 250;
const ACCOUNTS_PER_LOOK = 5_000;
const ENTRIES_PER_TRANSACTION = 5_000;

// Every time zone's months begin at a whole quarter of an hour, so the totals hold whatever TIME_ZONE is.
const INDEX = `WITH lines AS MATERIALIZED (${linesOf("$1", "seq > $2 AND seq <= $3")}),
  listed AS (
    INSERT INTO point_statement_line (user_id, time, seq, point) SELECT $1, time, seq, point FROM lines
    ON CONFLICT (user_id, time, seq) DO UPDATE SET point = excluded.point),
  totalled AS (
    INSERT INTO point_statement_total AS total (user_id, quarter_hour, earned, spent)
    SELECT $1, date_bin('15 minutes', time, '2000-01-01Z'), sum(${MORE_EARNED}), sum(${MORE_SPENT}) FROM lines GROUP BY 2
    ON CONFLICT (user_id, quarter_hour)
    DO UPDATE SET earned = total.earned + excluded.earned, spent = total.spent + excluded.spent)
  UPDATE point_statement SET indexed_to = $3 WHERE user_id = $1`;

interface Account {
  userId: string;
  seq: number;
}

/** Goes round the accounts, and indexes those that have many new entries. Any number of them may run. */
export class StatementIndexer {
  private after = "";
  private behind: Account[] = [];

  constructor(private readonly db: Database) {}

  /** One short transaction. It says whether there is more to index, more to look at, or a round has ended. */
  async runOnce(): Promise<"indexing" | "looking" | "round ended"> {
    // Taken out first and put back last, so that an account which is huge, or fails, holds up no other.
    const account = this.behind.shift();
    if (!account) await this.look();
    else if (await this.db.transaction((tx) => indexSome(tx, account))) this.behind.push(account);
    if (this.behind.length > 0) return "indexing";
    return this.after === "" ? "round ended" : "looking";
  }

  private async look(): Promise<void> {
    const [page] = await this.db.transaction((tx) =>
      tx.query<{ last: string | null; behind: Account[] | null }>(
        `SELECT CASE WHEN count(*) = $2 THEN max(user_id) END AS last,
                json_agg(json_build_object('userId', user_id, 'seq', seq)) FILTER (WHERE CASE WHEN seq > $3 THEN
                  seq - $3 > coalesce((SELECT indexed_to FROM point_statement WHERE user_id = account.user_id), 0) END) AS behind
         FROM (SELECT user_id, seq FROM point_account WHERE user_id > $1 ORDER BY user_id LIMIT $2) AS account`,
        [this.after, ACCOUNTS_PER_LOOK, MOST_UNINDEXED],
      ),
    );
    this.after = page?.last ?? "";
    this.behind = page?.behind ?? [];
  }
}

/** True if the account needs another turn. It takes no lock that the ledger wants. */
async function indexSome(tx: Sql, { userId, seq }: Account): Promise<boolean> {
  const [, [locked]] = await Promise.all([
    tx.query("INSERT INTO point_statement (user_id, indexed_to) VALUES ($1, 0) ON CONFLICT DO NOTHING", [
      userId,
    ]),
    tx.query<{ from: number }>(
      `SELECT indexed_to AS "from" FROM point_statement WHERE user_id = $1 FOR UPDATE SKIP LOCKED`,
      [userId],
    ),
  ]);
  if (!locked || locked.from >= seq) return false;
  const to = Math.min(seq, locked.from + ENTRIES_PER_TRANSACTION);
  await tx.query(INDEX, [userId, locked.from, to]);
  return to < seq;
}
