import { DEBIT, END, START } from "@points-ledger/balance";
import type { Database } from "@points-ledger/postgres";
import type { Account, AccountStatus } from "../decide/account.js";
import type { Entry } from "../decide/facts.js";
import type { Reading } from "../decide/needs.js";
import type { WorkingSet } from "../decide/working-set.js";
import { lookAt, lookNow, withAccounts } from "./look.js";

const NEXT_EXPIRIES = 5;

export interface Balance {
  userId: string;
  status: AccountStatus;
  /** What can be spent now, unless the account is frozen. */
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

/** It lists as many times of expiry as `dates`, from those that are later than `after`. */
export async function balanceOf(
  db: Database,
  userId: string,
  now: number,
  dates = NEXT_EXPIRIES,
  after = now,
): Promise<Balance> {
  const [balance] = await lookAt(db, [userId], now, (account) =>
    balanceIn(account, dates, Math.max(after, now)),
  );
  return balance as Balance;
}

/** One statement for them all. An account that needs more than that delays only its own answer. */
export async function balancesOf(
  db: Database,
  userIds: string[],
  now: number,
): Promise<(Balance | Promise<Balance>)[]> {
  // In a transaction, because outside one PostgreSQL plans the statement anew each time, which is most of its cost.
  const set = await db.transaction((tx) => withAccounts(tx, userIds), { readsFirst: true });
  const answers = new Map<string, Balance | Promise<Balance>>();
  for (const userId of new Set(userIds)) {
    const read = lookNow(set, userId, now, (account) => balanceIn(account, NEXT_EXPIRIES, now)).next();
    answers.set(userId, read.done ? read.value : balanceOf(db, userId, now));
  }
  return userIds.map((userId) => answers.get(userId) as Balance);
}

/** The held or the pending points of one entry, and when they come back. */
export interface WithheldPoints {
  kind: "held" | "pending";
  points: number;
  until: number;
  entry: Entry;
}

export interface AccountNow extends Balance {
  /** Its latest entry. */
  seq: number;
  /** Signed: what has expired since that entry. */
  unwritten: number;
  /** Soonest first. */
  withheld: WithheldPoints[];
}

export async function accountOf(
  db: Database,
  userId: string,
  now: number,
  mostWithheld: number,
): Promise<AccountNow> {
  const [found] = await lookAt(db, [userId], now, function* (account, set) {
    return {
      ...(yield* balanceIn(account, NEXT_EXPIRIES, now)),
      seq: account.stored.seq,
      unwritten: account.balance + account.held + account.pending - account.storedTotal,
      withheld: yield* withheldIn(account, set, mostWithheld),
    };
  });
  return found as AccountNow;
}

/** The entries that are due, which the scheduler has yet to write. Of very many, only the latest. */
export async function unwrittenEntries(db: Database, userId: string, now: number): Promise<Entry[]> {
  // biome-ignore lint/correctness/useYield: catching up has read all that it needs
  const [entries] = await lookAt(db, [userId], now, function* (account) {
    return account.entries;
  });
  return entries as Entry[];
}

/** The `seq` of each open hold, with its points. */
export async function openHolds(
  db: Database,
  userId: string,
  now: number,
): Promise<[seq: number, points: number][]> {
  const [withheld = []] = await lookAt(db, [userId], now, function* (account) {
    return account.held > 0 ? yield* account.withheld.between(START, END) : [];
  });
  return withheld.filter(([, , expiresAt]) => expiresAt === DEBIT).map(([, seq, , points]) => [seq, points]);
}

function* balanceIn(account: Account, dates: number, after: number): Reading<Balance> {
  const { userId, status, balance, held, pending, points } = account;
  const next = yield* points.expiries.between([Math.max(after, points.asOf) + 1], END, dates);
  const nextExpiries = next.map(([time, points]) => ({ points, expiresAt: new Date(time).toISOString() }));
  return { userId, status, balance, held, pending, expiring: points.expiring, nextExpiries };
}

function* withheldIn(account: Account, set: WorkingSet, most: number): Reading<WithheldPoints[]> {
  const found: (Omit<WithheldPoints, "entry"> & { seq: number })[] = [];
  for (let next = yield* account.withheld.from(START); next; next = yield* account.withheld.after(next)) {
    const [until, seq, expiresAt, points] = next;
    const last = found.at(-1);
    if (last?.seq === seq && last.until === until) last.points += points;
    else if (found.length === most) break;
    else found.push({ kind: expiresAt === DEBIT ? "held" : "pending", points, until, seq });
  }
  for (const { seq } of found) set.needs.ask("entry", { userId: account.userId, seq });
  const withheld: WithheldPoints[] = [];
  for (const { seq, ...rest } of found) withheld.push({ ...rest, entry: yield* set.entryAt(account, seq) });
  return withheld;
}
