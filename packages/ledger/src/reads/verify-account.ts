// All that `verify` checks of one account.
import {
  creditOf,
  DEBIT,
  END,
  type Expiry,
  NEVER,
  type Points,
  START,
  whatIsLeft,
} from "@points-ledger/balance";
import type { Calendar, Rules } from "@points-ledger/rules";
import type { Account, AccountStatus } from "../decide/account.js";
import { catchUp } from "../decide/catch-up.js";
import { type Counted, countedIn } from "../decide/counted.js";
import type { AccountRow, Entry, EntryType } from "../decide/facts.js";
import type { Reading } from "../decide/needs.js";
import { isRuleName } from "../decide/tallies.js";
import type { WorkingSet } from "../decide/working-set.js";
import type { UpgradeDifference } from "../older/upgrade-account.js";

const STATUS_AFTER: Partial<Record<EntryType, AccountStatus>> = {
  FREEZE: "frozen",
  UNFREEZE: "active",
  CLOSE: "closed",
};

/** What is stored of an account elsewhere than in its state and its entries. */
export interface Evidence {
  upgradeDifference: UpgradeDifference | null;
  pages: [list: number, hex: string][] | null;
  earlyEvents: number;
  nextDue: number | null;
}

export function* problemsOf(
  set: WorkingSet,
  row: AccountRow & Evidence,
  entries: Entry[],
  versions: Map<number | undefined, Rules>,
  calendar: Calendar,
): Reading<string[]> {
  const problems = problemsOfChain(row, entries);
  if (problems.length > 0) return problems;
  try {
    const { userId } = row;
    const pages = row.pages?.map(([list, hex]) => ({ userId, list, page: Buffer.from(hex, "hex") }));
    set.add({ accounts: [row], pages, entries: entries.filter(({ held, pending }) => held || pending) });
    const account = set.account(userId);
    // Its entries no longer say what they were for.
    if (account.marks?.erased) return account.storedTotal === 0 ? [] : ["it is erased, yet has points"];
    const counted = countedIn(entries, versions, calendar, row.upgradeDifference ?? []);
    problems.push(...problemsOfMarks(account, row, entries), ...(yield* problemsOfTallies(account, counted)));
    problems.push(...(yield* problemsOfPoints(set, account, entries, counted)));
  } catch (error) {
    problems.push(`its state cannot be used: ${(error as Error).message.replace(": run points verify", "")}`);
  }
  return problems;
}

function problemsOfChain({ balance, seq }: AccountRow, entries: Entry[]): string[] {
  let sum = 0;
  let broken: number | undefined;
  for (const [place, entry] of entries.entries()) {
    sum += entry.point;
    if (entry.balanceAfter !== sum || entry.seq !== place + 1) broken ??= entry.seq;
  }
  return [
    balance !== sum && `the balance is ${balance}, but the entries sum to ${sum}`,
    seq !== entries.length && `the account counts ${seq} entries, but there are ${entries.length}`,
    broken !== undefined &&
      `balance_after does not follow from the entries before it, from entry ${broken} on`,
  ].filter((problem) => problem !== false);
}

function problemsOfMarks(
  { marks, status }: Account,
  { earlyEvents, nextDue }: Evidence,
  entries: Entry[],
): string[] {
  const refundedAt = marks?.orderRefundedAt ?? 0;
  const latest = entries.findLast(
    ({ type, detail }) => type in STATUS_AFTER && !detail?.overtaken && !detail?.afterClosing,
  );
  const rightStatus = STATUS_AFTER[latest?.type ?? "UNFREEZE"];
  return [
    status !== rightStatus && `it is ${status}, but by its entries ${rightStatus}`,
    entries.some(({ detail, eventTime }) => detail?.wholeOrder !== undefined && eventTime > refundedAt) &&
      "its marks miss a refund of a whole order",
    nextDue !== null && nextDue < (marks?.nextDue ?? Infinity) && "its marks miss a delayed event",
    earlyEvents !== (marks?.earlyEvents ?? 0) && `its marks miscount its ${earlyEvents} waiting events`,
  ].filter((problem) => problem !== false);
}

function* problemsOfTallies({ tallies }: Account, counted: Counted): Reading<string[]> {
  const problems: string[] = [];
  for (const name of new Set([...tallies.names, ...counted.tallies.keys()])) {
    const right = counted.tallies.get(name) ?? 0;
    const isRule = isRuleName(name);
    if (
      tallies.total(name) === right &&
      (!isRule || (yield* tallies.between(name, [0, END[0] as number])) === right)
    )
      continue;
    problems.push(
      isRule
        ? `the tallies of rule ${name} do not agree with its awards and their refunds`
        : `the tallies miscount its ${name.trim()} events`,
    );
  }
  return problems;
}

function* problemsOfPoints(
  set: WorkingSet,
  account: Account,
  entries: Entry[],
  counted: Counted,
): Reading<string[]> {
  const { points, stored } = account;
  const problems: string[] = [];
  for (const kind of ["held", "pending"] as const) {
    const sum = entries.reduce((sum, entry) => sum + (entry[kind] ?? 0), 0);
    if (sum !== account[kind])
      problems.push(`it has ${account[kind]} points ${kind}, but its entries ${sum}`);
  }
  if (problems.length > 0) return problems;
  yield* account.findDueTime();
  if (account.dueAt < (stored.dueAt ?? Infinity)) problems.push("it is due sooner than its row says");

  const now = Math.max(points.asOf, entries.at(-1)?.createTime ?? 0);
  yield* catchUp(set, account, now);
  const right = whatIsLeft(counted.credits, counted.debits, now);
  for (const kind of ["balance", "held", "pending"] as const)
    if (account[kind] !== right[kind])
      problems.push(`the row gives ${account[kind]} as its ${kind}, and the rule gives ${right[kind]}`);
  const dates = (): Reading<unknown[]> => points.expiries.between([now + 1], END);
  const expiring = right.expiries.reduce((sum, [, points]) => sum + points, 0);
  if (String(yield* dates()) !== String(right.expiries) || points.expiring !== expiring)
    problems.push("its points do not expire when the rule says");
  if (problems.length > 0) return problems;

  // The journal is what late events and refunds go by. Done again from its start, it must change nothing.
  yield* points.move([creditOf(START[0] as number, NEVER, 0, 0)]);
  const isSame = points.balance === right.balance && String(yield* dates()) === String(right.expiries);
  const isSound = isSame && !points.writeOffs?.size && (yield* isAllInJournal(points));
  return isSound ? [] : ["its journal does not lead to its balance"];
}

/** A step that is wrong in itself is reversed as wrongly as it is applied, so it only shows in the sums for each date. */
function* isAllInJournal({ journal, expiries, lasting }: Points): Reading<boolean> {
  const left = new Map<number, number>(yield* expiries.between(START, END)).set(NEVER, lasting);
  const take = (date: number, points: number): unknown => left.set(date, (left.get(date) ?? 0) - points);
  for (const [, expiresAt, , points, ...draws] of yield* journal.between(START, END)) {
    if (expiresAt === DEBIT) take(NEVER, -points);
    else take(expiresAt, points);
    for (let place = 0; place < draws.length; place += 2) {
      const [date, drawn] = draws.slice(place, place + 2) as Expiry;
      take(date, -drawn);
      take(NEVER, drawn);
    }
  }
  return [...left.values()].every((points) => points === 0);
}
