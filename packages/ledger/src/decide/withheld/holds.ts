// What a CAPTURE and a RELEASE have in common: finding the hold that they end.
import type { EventOf } from "@points-ledger/events";
import type { Account } from "../account.js";
import type { Entry, Voided, Withheld } from "../facts.js";
import type { Reaches } from "../reach.js";
import type { Turn } from "../turn.js";
import type { Planning } from "../types/index.js";
import { dueTimeOf, type WorkingSet } from "../working-set.js";
import { needsOfMoving } from "./moves.js";

type Ending = EventOf<"CAPTURE" | "RELEASE">;

export type FoundHold =
  /** Without a row, it has been ended. */
  | { kind: "hold"; entry: Entry; row: Withheld | undefined }
  | { kind: "other" }
  | { kind: "voided"; because: Voided }
  | { kind: "scheduled"; deliverAt: number }
  | { kind: "none" };

/** A RELEASE that comes before its hold is noted under this name. The spelling is stored. */
export function awaitedToVoid(holdReqId: string): string {
  return `void\n${holdReqId}`;
}

export function wasReleasedEarly(set: WorkingSet, account: Account, holdReqId: string): boolean {
  return set.waitingFor(awaitedToVoid(holdReqId), account).length > 0;
}

export function needsOfEnding({ event, set, account, time }: Turn<Ending>, reaches: Reaches): Planning {
  const { userId, refReqId } = event;
  if (account.marks?.earlyEvents) set.needs.ask("earlyEvents", awaitedToVoid(refReqId));
  const hold = set.entry(refReqId);
  if (hold?.type !== "HOLD" || hold.userId !== userId) return needsOfMoving(set, account, reaches, [], time);
  set.needs.ask("withheldOf", { userId, seq: hold.seq });
  return needsOfMoving(set, account, reaches, [hold.detail ?? {}], time);
}

export function findHold({ event: { userId, refReqId }, set, account }: Turn<Ending>): FoundHold {
  const [entry, key, task] = [set.entry(refReqId), set.key(refReqId), set.task(refReqId)];
  const known = entry ?? key ?? task?.event;
  if (known && (known.type !== "HOLD" || known.userId !== userId)) return { kind: "other" };
  if (entry) return { kind: "hold", entry, row: set.withheldOf(account, entry.seq)[0] };
  if (wasReleasedEarly(set, account, refReqId)) return { kind: "voided", because: "released" };
  if (key) return { kind: "voided", because: "refused" };
  if (task?.status === "cancelled") return { kind: "voided", because: "cancelled" };
  return task?.status === "pending" ? { kind: "scheduled", deliverAt: dueTimeOf(task) } : { kind: "none" };
}

/** A capture belongs to the hold's order, unless it names one itself. */
export function orderOfHold({ userId, refReqId }: Ending, set: WorkingSet): string | undefined {
  const hold = set.entry(refReqId) ?? set.task(refReqId)?.event ?? set.incomingHolds.get(refReqId);
  return hold?.type === "HOLD" && hold.userId === userId ? (hold.orderNo ?? undefined) : undefined;
}
