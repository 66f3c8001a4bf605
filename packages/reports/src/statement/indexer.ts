// An index of entries by time would slow every write, and would still leave a month to be added up at every read.
// So only long accounts are indexed, afterwards. A statement is the index plus whatever entries have come since.
import { STATEMENT_STRIDE } from "@points-ledger/ledger";
import { type Database, epochMs, type Sql } from "@points-ledger/postgres";
import { linesOf, MORE_EARNED, MORE_SPENT } from "./lines.js";

const MARKS_PER_LOOK = 1_000;
const ENTRIES_PER_TRANSACTION = 5_000;
/** An entry is dated before it commits. One that takes longer than this is missed, and the account's next mark makes up for it. */
const COMMITS_WITHIN_MS = 10_000;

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

/**
 * Follows the marks, which are every `STATEMENT_STRIDE`th entry of each account, in the order in which they were written,
 * and indexes their accounts. So it costs nothing while no account grows long. Any number of them may run.
 */
export class StatementIndexer {
  private after = { time: 0, userId: "" };
  /** Each user whose account is to be indexed, and up to which `seq`. */
  private readonly behind = new Map<string, number>();

  constructor(
    private readonly db: Database,
    private readonly clock: () => number,
  ) {}

  /** One short step. True if there is more to do. */
  async runOnce(): Promise<boolean> {
    const { behind } = this;
    const foundMarks = behind.size < MARKS_PER_LOOK && (await this.look());
    const [next] = behind;
    if (!next) return foundMarks;
    // It goes to the back first, so that an account which is huge, or fails, holds up no other.
    const [userId, seq] = next;
    behind.delete(userId);
    behind.set(userId, seq);
    if (!(await this.db.transaction((tx) => indexSome(tx, userId, seq)))) behind.delete(userId);
    return true;
  }

  private async look(): Promise<boolean> {
    const marks = await this.db.transaction((tx) =>
      tx.query<{ time: number; userId: string; seq: number | null }>(
        `SELECT ${epochMs("create_time")} AS time, user_id AS "userId", (
           SELECT seq FROM point_account WHERE user_id = mark.user_id
             AND mark.seq > coalesce((SELECT indexed_to FROM point_statement WHERE user_id = mark.user_id), 0)) AS seq
         FROM points_change_record AS mark
         WHERE seq % ${STATEMENT_STRIDE} = 0 AND (create_time, user_id) > ($1, $2) AND create_time < $3
         ORDER BY create_time, user_id LIMIT ${MARKS_PER_LOOK}`,
        [new Date(this.after.time), this.after.userId, new Date(this.clock() - COMMITS_WITHIN_MS)],
      ),
    );
    this.after = marks.at(-1) ?? this.after;
    for (const { userId, seq } of marks) if (seq !== null) this.behind.set(userId, seq);
    return marks.length > 0;
  }
}

/** True if the account needs another turn. It takes no lock that the ledger wants. */
async function indexSome(tx: Sql, userId: string, seq: number): Promise<boolean> {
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
