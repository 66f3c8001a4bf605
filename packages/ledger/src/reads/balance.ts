import { bulk, type Database, epochMs, lateralLookup } from "@points-ledger/postgres";
import { foresee } from "../foresee.js";
import { NOT_LAPSED } from "../store/withheld.js";

const NEXT_EXPIRIES = 5;
const MOST_TRIES = 10;

/** It is right even before the scheduler has written the entries for what has expired, matured or been released. */
export interface Balance {
  userId: string;
  /** What can be spent now. */
  balance: number;
  /** Reserved by holds. */
  held: number;
  /** Earned, and not yet usable. */
  pending: number;
  /** How much of the balance will expire some day. */
  expiring: number;
  /** The next few times at which points expire, soonest first, as ISO 8601. */
  nextExpiries: { points: number; expiresAt: string }[];
}

interface Row extends Omit<Balance, "nextExpiries"> {
  seq: number;
  /** The balance, the held and the pending points together, as the entries have them. */
  written: number;
  next: [expiresAt: number, points: number][] | null;
  /** Some withheld points are due back. */
  isBehind: boolean;
}

/** The order is that of the index by user, so that no plan reads everybody's lots by their time. */
const lots = (when: string): string => `(SELECT remaining, expires_at FROM point_lot
  WHERE account.expiring > 0 AND user_id = account.user_id AND remaining > 0 AND ${when} ORDER BY expires_at, seq) AS lot`;

/** It asks for as many times of expiry as `dates`, from those that are later than `after`. */
interface Question {
  userId: string;
  dates: number;
  after: number;
}

const selectRows = bulk<Question, Row>(
  {
    user_id: ["text", ({ userId }) => userId],
    dates: ["bigint", ({ dates }) => dates],
    after: ["timestamptz", ({ after }) => after],
  },
  `SELECT found.* FROM ${lateralLookup(`
     SELECT user_id AS "userId", seq, balance - overdue AS balance, expiring - overdue AS expiring, held, pending,
            "isBehind", balance + withheld.points AS written,
            (SELECT json_agg(json_build_array(${epochMs("expires_at")}, points) ORDER BY expires_at) FROM (
               SELECT sum(remaining) AS points, expires_at FROM ${lots("expires_at > given.after")}
               GROUP BY expires_at ORDER BY expires_at LIMIT given.dates) AS soonest) AS next
     FROM point_account AS account,
          LATERAL (SELECT coalesce(sum(remaining), 0) AS overdue FROM ${lots("expires_at <= $now")}) AS lots,
          LATERAL (SELECT coalesce(sum(points) FILTER (WHERE until > $now AND kind = 'held'), 0) AS held,
                          coalesce(sum(points) FILTER (WHERE until > $now AND kind = 'pending'), 0) AS pending,
                          coalesce(sum(points), 0) AS points, coalesce(bool_or(until <= $now), false) AS "isBehind"
                   FROM point_withheld
                   WHERE account.marks ? 'withheld' AND user_id = account.user_id AND ${NOT_LAPSED}) AS withheld
     WHERE user_id = given.user_id`)}`,
);

/** In a transaction, because outside one PostgreSQL plans the statement anew each time, which is most of its cost. */
function readRows(db: Database, questions: Question[], now: number): Promise<Row[]> {
  return db.transaction((tx) => selectRows(tx, questions, now), { readsFirst: true });
}

export async function balanceOf(
  db: Database,
  userId: string,
  now: number,
  dates = NEXT_EXPIRIES,
): Promise<Balance> {
  const { seq: _, unwritten: __, ...balance } = await accountOf(db, userId, now, { dates });
  return balance;
}

/** One statement for them all. An account that needs more than that delays only its own answer. */
export async function balancesOf(
  db: Database,
  userIds: string[],
  now: number,
): Promise<(Balance | Promise<Balance>)[]> {
  const questions = userIds.map((userId) => ({ userId, dates: NEXT_EXPIRIES, after: now }));
  const rows = new Map((await readRows(db, questions, now)).map((row) => [row.userId, row]));
  return questions.map((question) => {
    const row = rows.get(question.userId);
    return row?.isBehind ? balanceOf(db, question.userId, now) : balanceIn(row, question);
  });
}

export interface AccountNow extends Balance {
  /** Its latest entry. */
  seq: number;
  /** Signed: what has expired since that entry. */
  unwritten: number;
}

export async function accountOf(
  db: Database,
  userId: string,
  now: number,
  { dates = NEXT_EXPIRIES, after = now } = {},
): Promise<AccountNow> {
  const question = { userId, dates, after: Math.max(after, now) };
  const read = async (limit: number): Promise<Row | undefined> =>
    (await readRows(db, [{ ...question, dates: limit }], now))[0];
  let row = await read(dates);
  for (let tries = 1; row?.isBehind; tries++) {
    // Points that come back may repay a debt, or have expired. The ledger's own decisions say what they do.
    const foreseen = await foresee(db, [{ kind: "expiry", userId }], now).catch((error) => {
      // It takes no lock, so it may have seen the account in the middle of a change.
      if (tries >= MOST_TRIES) throw error;
    });
    const account = foreseen?.set.account(userId);
    const changes = account?.changesByExpiry(now) ?? new Map<number, number>();
    row = await read(dates + changes.size);
    if (row && account && (account.stored.seq === row.seq || tries >= MOST_TRIES)) {
      const lasting = account.lasting - (account.stored.balance - account.stored.expiring);
      row = changed(row, lasting, changes);
    }
  }
  const { seq = 0, written = 0, balance = 0, held = 0, pending = 0 } = row ?? {};
  return { ...balanceIn(row, question), seq, unwritten: balance + held + pending - written };
}

function balanceIn(row: Row | undefined, { userId, dates, after }: Question): Balance {
  const { balance = 0, held = 0, pending = 0, expiring = 0, next } = row ?? {};
  const nextExpiries = (next ?? [])
    .filter(([time]) => time > after)
    .slice(0, dates)
    .map(([time, points]) => ({ points, expiresAt: new Date(time).toISOString() }));
  return { userId, balance, held, pending, expiring, nextExpiries };
}

function changed(row: Row, lasting: number, byExpiry: Map<number, number>): Row {
  const next = new Map(row.next);
  let expiring = 0;
  for (const [time, points] of byExpiry) {
    next.set(time, (next.get(time) ?? 0) + points);
    expiring += points;
  }
  return {
    ...row,
    isBehind: false,
    balance: row.balance + lasting + expiring,
    expiring: row.expiring + expiring,
    next: [...next].filter(([, points]) => points > 0).sort((a, b) => a[0] - b[0]),
  };
}
