// What a refund is a refund of.
import { EARNING_TYPES, type EventOf, type EventType } from "@points-ledger/events";
import type { TargetName } from "../cause.js";
import type { Entry, EntryType, Key, Task, Voided } from "../facts.js";
import { MOST_PER_ORDER, type Reading } from "../needs.js";
import type { Turn } from "../turn.js";

type Refund = EventOf<"REFUND">;

/** `order`: an earn of which an order has at most one, and which has an amount. */
const UNDONE_AS: Record<EntryType | EventType, "order" | "earn" | "spend" | null> = {
  ADD: "earn",
  DEDUCT: "spend",
  RECHARGE: "order",
  CHARGING: "order",
  INVITE: "earn",
  VERIFY: "earn",
  ACTION: "earn",
  REFUND: null,
  HOLD: null,
  CAPTURE: "spend",
  RELEASE: null,
  MATURE: null,
  ADJUST: null,
  FREEZE: null,
  UNFREEZE: null,
  CLOSE: null,
  TIMER: null,
  CANCEL: null,
  EXPIRE: null,
  IMPORT: null,
  CORRECT: null,
};

export function undoneAs(type: string): "order" | "earn" | "spend" | null {
  return UNDONE_AS[type as EntryType];
}

/** Something that a refund may mean. */
type Candidate = { type: string; sentAt: number } & (
  | { kind: "entry"; entry: Entry }
  | { kind: "scheduled"; deliverAt: number }
  | VoidedTarget
);

export interface VoidedTarget {
  kind: "voided";
  reqId: string;
  because: Voided;
}

export interface WholeOrder {
  kind: "wholeOrder";
  entries: Entry[];
  holds: Entry[];
  voided: VoidedTarget | undefined;
}

export type Targets =
  Candidate | WholeOrder | { kind: "none" } | { kind: "several" } | { kind: "outOfBounds" };

export function nameOf({ refReqId, orderNo }: Refund): TargetName {
  return refReqId === undefined ? { by: "order", id: orderNo as string } : { by: "reqId", id: refReqId };
}

export function* findTargets(turn: Turn<Refund>): Reading<Targets> {
  const { event } = turn;
  const all = yield* candidatesOf(turn);
  if (!typesNamed(event, all).every((type) => mayUndo(event, type))) return { kind: "outOfBounds" };
  if (all.length > MOST_PER_ORDER) return { kind: "several" };
  const isWholeOrder = event.all && event.refReqId === undefined && undoneAs(event.refType ?? "") !== "order";
  const holds = isWholeOrder ? yield* holdsOf(turn) : [];
  const isMeant = isWholeOrder ? beforeRefund(turn, [...all, ...holds]) : () => true;
  const candidates = all.filter(isMeant);

  const entries = candidates.filter((candidate) => candidate.kind === "entry");
  const voided = candidates.find((candidate) => candidate.kind === "voided");
  const scheduled = candidates.filter((candidate) => candidate.kind === "scheduled");
  // An order earns once, however many reqIds it was sent under.
  const standing = [...entries, ...scheduled];
  const orders = new Set(standing.map(({ type }) => type).filter((type) => undoneAs(type) === "order")).size;
  const others = isWholeOrder ? 0 : standing.filter(({ type }) => undoneAs(type) !== "order").length;
  if (orders + others > 1) return { kind: "several" };

  const held = holds.filter(isMeant).map(({ entry }) => entry);
  if (isWholeOrder && (entries.length + held.length > 0 || (voided && scheduled.length === 0)))
    return { kind: "wholeOrder", entries: entries.map(({ entry }) => entry), holds: held, voided };
  return entries[0] ?? scheduled.sort((a, b) => a.deliverAt - b.deliverAt)[0] ?? voided ?? { kind: "none" };
}

/** A task of which only the CANCEL has arrived has no type yet, and nothing to take back. */
function typesNamed({ refReqId, refType, amount }: Refund, candidates: Candidate[]): string[] {
  if (refReqId !== undefined) return candidates.flatMap(({ type }) => type || []);
  return refType ? [refType] : amount === undefined ? [] : ["RECHARGE", "CHARGING"];
}

type Bounds = Pick<Refund, "spendsOnly" | "earnsOnly">;

function mayUndo({ spendsOnly, earnsOnly }: Bounds, type: string): boolean {
  if (spendsOnly && undoneAs(type) === "spend") return true;
  return earnsOnly ? EARNING_TYPES.some((earning) => earning === type) : !spendsOnly;
}

/** Whether a refund by order number, with these terms, can mean an event of this type. */
export function covers(terms: Pick<Refund, "refType" | "amount"> & Bounds, type: string): boolean {
  const { refType, amount } = terms;
  if (!mayUndo(terms, type)) return false;
  if (refType) return type === refType;
  return amount === undefined ? undoneAs(type) !== null : undoneAs(type) === "order";
}

/** Whether something was part of its order by the time of a refund of the whole. A whole second stands for all of it. */
export function happenedBefore(sentAt: number, refundedAt: number): boolean {
  return sentAt <= (refundedAt % 1000 === 0 ? refundedAt + 999 : refundedAt);
}

function beforeRefund({ event, time }: Turn<Refund>, all: Candidate[]): (candidate: Candidate) => boolean {
  const isBefore = ({ sentAt }: Candidate): boolean => happenedBefore(sentAt, time);
  // One that states no time of its own may have overtaken its target, and nothing says that it did not.
  return event.occurredAt === undefined && !all.some(isBefore) ? () => true : isBefore;
}

function* holdsOf({ event, set, account }: Turn<Refund>): Reading<(Candidate & { kind: "entry" })[]> {
  if (!covers(event, "CAPTURE")) return [];
  const { entries } = yield* set.order(account, event.orderNo as string);
  return entries.filter(({ type }) => type === "HOLD").map(ofEntry);
}

function* candidatesOf({ event, set, account }: Turn<Refund>): Reading<Candidate[]> {
  const { userId, refReqId, orderNo } = event;
  const isTheirs = (found?: { userId: string | null; type: string } | null): boolean =>
    found?.userId === userId && undoneAs(found.type) !== null;

  if (refReqId === undefined) {
    const { entries, refused, tasks } = yield* set.order(account, orderNo as string);
    return [...entries.map(ofEntry), ...refused.map(ofRefusal), ...tasks.flatMap(ofTask)].filter(({ type }) =>
      covers(event, type),
    );
  }
  // A service whose callback fired twice may have kept only the second reqId.
  const entry = set.entryMeantBy(refReqId);
  if (entry) return isTheirs(entry) ? [ofEntry(entry)] : [];
  const key = set.key(refReqId);
  if (key) return key.kind === "refused" && isTheirs(key) ? [ofRefusal(key)] : [];
  const task = set.task(refReqId);
  return task && (!task.event || isTheirs(task.event)) ? ofTask(task) : [];
}

function ofEntry(entry: Entry): Candidate & { kind: "entry" } {
  return { kind: "entry", entry, type: entry.type, sentAt: entry.detail?.sentAt ?? entry.eventTime };
}

function ofRefusal({ reqId, type }: Key): Candidate {
  return { kind: "voided", reqId, because: "refused", type, sentAt: 0 };
}

/** A released task has an entry by now, or is in `retry_message` and may yet get one. */
function ofTask({ reqId, status, event }: Task): Candidate[] {
  const { type = "", sentAt = 0, deliverAt } = event ?? {};
  if (status === "cancelled") return [{ kind: "voided", reqId, because: "cancelled", type, sentAt }];
  return status === "pending" ? [{ kind: "scheduled", deliverAt: deliverAt as number, type, sentAt }] : [];
}
