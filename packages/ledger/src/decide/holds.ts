// What the ends of a hold have in common. A hold is a debit, and its end makes that as small as what was captured.

import { DEBIT, debitOf } from "@points-ledger/balance";
import type { EventOf } from "@points-ledger/events";
import type { Account } from "./account.js";
import type { Entry, Voided } from "./facts.js";
import type { Reading } from "./needs.js";
import type { Turn } from "./turn.js";
import { dueTimeOf, type WorkingSet } from "./working-set.js";

type Ending = EventOf<"CAPTURE" | "RELEASE">;

export type FoundHold =
  | { kind: "hold"; entry: Entry }
  | { kind: "other" }
  | { kind: "voided"; because: Voided }
  | { kind: "scheduled"; deliverAt: number }
  | { kind: "none" };

export function* findHold({ event: { userId, refReqId }, set, account }: Turn<Ending>): Reading<FoundHold> {
  const [entry, key, task] = [set.entry(refReqId), set.key(refReqId), set.task(refReqId)];
  const known = entry ?? key ?? task?.event;
  if (known && (known.type !== "HOLD" || known.userId !== userId)) return { kind: "other" };
  if (entry) return { kind: "hold", entry };
  if (yield* wasReleasedEarly(set, account, refReqId)) return { kind: "voided", because: "released" };
  if (key) return { kind: "voided", because: "refused" };
  if (task?.status === "cancelled") return { kind: "voided", because: "cancelled" };
  return task?.status === "pending" ? { kind: "scheduled", deliverAt: dueTimeOf(task) } : { kind: "none" };
}

/** Frees all of an open hold but what is `captured`, and gives how many points it held. The caller writes the entry. */
export function* release(account: Account, hold: Entry, captured = 0): Reading<number> {
  const held = yield* account.heldBy(hold);
  if (held > 0) yield* account.withhold([hold.detail?.releaseAt as number, hold.seq, DEBIT, -held]);
  if (captured !== held) yield* account.points.move([debitOf(hold.eventTime, captured - held)]);
  return held;
}

/** Frees a hold that no event of its own has ended, with a RELEASE entry if it was open. `detail` says what did. Gives its points. */
export function* enterRelease(
  account: Account,
  hold: Entry,
  { eventTime, actor, detail }: Pick<Entry, "eventTime" | "actor" | "detail">,
  now: number,
): Reading<number> {
  const point = yield* release(account, hold);
  if (point === 0) return 0;
  const own = { reqId: null, terms: "{}", eventTime, orderNo: hold.orderNo, actor, refSeq: hold.seq };
  const of = hold.reqId as string;
  account.enter({ ...own, type: "RELEASE", point, held: -point, detail: { of, ...detail } }, now);
  return point;
}

/** The end of a hold belongs to the hold's order, unless it names one itself. */
export function orderOfHold({ userId, refReqId }: Ending, set: WorkingSet): string | undefined {
  const hold = set.entry(refReqId) ?? set.task(refReqId)?.event;
  return hold?.type === "HOLD" && hold.userId === userId ? (hold.orderNo ?? undefined) : undefined;
}

export function askAheadOfEnding({ event, set, account }: Turn<Ending>): void {
  const hold = set.entry(event.refReqId);
  if (hold?.userId === account.userId) account.points.journal.hint([hold.eventTime, 0, 0], 3);
  else set.askWaitingFor(awaitedToVoid(event.refReqId), account);
}

/** A RELEASE that comes before its hold is noted under this name. The spelling is stored. */
export function awaitedToVoid(holdReqId: string): string {
  return `void\n${holdReqId}`;
}

export function* wasReleasedEarly(set: WorkingSet, account: Account, holdReqId: string): Reading<boolean> {
  return (yield* set.waitingFor(awaitedToVoid(holdReqId), account)).length > 0;
}
