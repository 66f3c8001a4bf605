import { type Meaning, sameMeaning, type UserEvent } from "@points-ledger/events";
import { declined } from "./cause.js";
import type { Entry, Key, Task } from "./facts.js";
import type { Reading } from "./needs.js";
import type { Outcome } from "./posting.js";
import { isUndone, refundedBy } from "./refunds/kept.js";
import { repeatOfTask } from "./tasks.js";
import type { Turn } from "./turn.js";

/** The outcome if this reqId has been seen before. A task that has fallen due is released here, and goes on. */
export function* repeatOfReqId(turn: Turn): Reading<Outcome | undefined> {
  const { set } = turn;
  const { reqId } = turn.event;
  let task = set.task(reqId);
  if (turn.posting.via === "schedule") {
    // Cancelled, or another scheduler was first.
    if (task?.status !== "pending") return { outcome: "duplicate", firstReqId: reqId };
    task = { ...task, status: "released" };
    set.putTask(task);
  }
  const entry = set.entry(reqId);
  if (entry) return conflictWith(turn, entry) ?? duplicateOf(entry, yield* hasEnded(turn, entry));
  const key = set.key(reqId);
  if (key) return repeatOfKey(turn, key);
  if (!task?.event) return undefined;
  turn.actor = task.event.actor ?? turn.actor;
  return conflictWith(turn, task.event) ?? (isToBeDecided(turn, task) ? undefined : repeatOfTask(turn, task));
}

/** Asks for what `repeatOfReqId` will read. True if that will decide the event. */
export function askAheadOfRepeat({ event: { reqId }, posting, set }: Turn): boolean {
  const entry = set.entry(reqId);
  if (entry && isToldOfEnd(posting, entry))
    set.needs.ask("followers", { userId: entry.userId, seq: entry.seq });
  return Boolean(entry ?? set.key(reqId));
}

function isToldOfEnd({ via }: Turn["posting"], { type }: Entry): boolean {
  return via === "http" && ["HOLD", "DEDUCT", "CAPTURE"].includes(type);
}

/** The outcome if its order, invitee or verification has earned under another reqId. */
export function repeatOfBusinessKey({
  event,
  set,
  meaning,
  businessKey,
}: Turn<UserEvent>): Outcome | undefined {
  const first = businessKey && set.entryOfBusinessKey(businessKey);
  if (!first) return undefined;
  if (!sameMeaning(first, meaning)) return otherMeaning("businessKey", businessKey, first);
  set.putKey({ ...meaning, reqId: event.reqId, kind: "repeat", orderNo: event.orderNo, detail: first.reqId });
  return duplicateOf(first);
}

function duplicateOf({ reqId, point, detail }: Entry, ended = false): Outcome {
  const first = {
    outcome: "duplicate",
    firstReqId: reqId as string,
    point: detail?.wholeOrder ?? point,
  } as const;
  return ended ? { ...first, ended } : first;
}

/** A caller takes "duplicate" to mean that its points are taken, so it is told if they no longer are. */
function* hasEnded({ posting, set, account }: Turn, entry: Entry): Reading<boolean> {
  if (!account || !isToldOfEnd(posting, entry)) return false;
  const followers = yield* set.followersOf(account, entry);
  if (entry.type === "HOLD")
    return followers.length > 0 || (entry.detail?.releaseAt ?? 0) <= account.points.asOf;
  const refunded = refundedBy(followers);
  return refunded !== undefined && isUndone(entry, refunded);
}

function repeatOfKey(turn: Turn, key: Key): Outcome {
  // An erased user's own repeat never gets this far, so this is another event.
  if (key.kind === "erased") return declined("conflict", { kind: "of_erased_user", reqId: key.reqId });
  // The older system did not tell us what its reqIds meant.
  const conflict = key.kind === "imported" ? undefined : conflictWith(turn, key);
  if (conflict) return conflict;
  if (key.kind === "refused")
    return declined("refused", { kind: "refused_before", first: JSON.parse(key.detail as string) });
  if (key.kind === "repeat") return duplicateOf(turn.set.entryMeantBy(key.reqId) as Entry);
  return { outcome: "duplicate", firstReqId: key.reqId };
}

/** Released with no entry: it is being decided now, or was set aside and has come round again. */
function isToBeDecided({ event, posting, circumstances }: Turn, task: Task): boolean {
  if (task.status !== "released" || !("userId" in event)) return false;
  // A copy that asks for a later time must not be the one that applies it.
  const latest = Math.max(circumstances.now, task.event?.deliverAt ?? 0);
  return posting.via === "schedule" || (event.deliverAt ?? 0) <= latest;
}

function conflictWith(
  { event, meaning }: Turn,
  first: Meaning & { orderNo?: string | null },
): Outcome | undefined {
  const { reqId } = event;
  if (!sameMeaning(first, meaning)) return otherMeaning("reqId", reqId, first);
  const orderNo = "orderNo" in event ? event.orderNo : undefined;
  if (!orderNo || !first.orderNo || orderNo === first.orderNo) return undefined;
  return declined("conflict", { kind: "other_order", reqId, orderNo: first.orderNo });
}

export function otherMeaning(
  by: "reqId" | "businessKey",
  key: string,
  { type, userId, terms }: Meaning,
): Outcome {
  return declined("conflict", { kind: "other_meaning", by, key, first: { type, userId, terms } });
}
