import {
  type Captions,
  type Meaning,
  meaningOf,
  type PointEvent,
  type UserEvent,
} from "@points-ledger/events";
import type { Calendar, Correction } from "@points-ledger/rules";
import type { Account } from "./account.js";
import type { Detail, Entry } from "./facts.js";
import type { EventPosting, Outcome } from "./posting.js";
import type { WorkingSet } from "./working-set.js";

export interface Circumstances {
  now: number;
  /** When each version of the rules was applied, from version 1 to the one in force. */
  rulesAppliedAt: number[];
  corrections?: Correction[];
  calendar: Calendar;
  /** `MAX_EVENT_AGE`, in milliseconds. */
  maxEventAge: number;
}

/** One event as it is decided. */
export interface Turn<Event extends PointEvent = PointEvent> {
  event: Event;
  posting: EventPosting;
  meaning: Meaning;
  businessKey: string | undefined;
  /** Its own, or else that of the event which it refers to. */
  orderNo: string | undefined;
  /** Who posted it. For an event that has waited as a task, who did then. */
  actor: string | undefined;
  /** When it counts as having happened. Never later than now. */
  time: number;
  /** False if it told no time, so that `time` is only when it came. */
  isTimed: boolean;
  /** It takes points, and its caller waits for a yes or no. It happens now, whatever time it states. */
  isCheckout: boolean;
  account: Event extends UserEvent ? Account : undefined;
  set: WorkingSet;
  circumstances: Circumstances;
}

export function turnOf(
  set: WorkingSet,
  posting: EventPosting,
  businessKey: string | undefined,
  circumstances: Circumstances,
): Turn {
  const { event, timestamp, via } = posting;
  const { now } = circumstances;
  const ofUser = "userId" in event ? event : undefined;
  const account = ofUser && set.account(ofUser.userId);
  const stated = ofUser?.deliverAt ?? ofUser?.occurredAt ?? timestamp;
  const isCheckout = via === "http" && takesPoints(event) && (ofUser?.deliverAt ?? 0) <= now;
  return {
    event,
    posting,
    meaning: meaningOf(event),
    businessKey,
    orderNo: ofUser?.orderNo,
    actor: posting.actor,
    // Another process's clock may be a moment ahead, and a checkout must not find what that one saw expire.
    time: isCheckout ? Math.max(now, account?.points.asOf ?? 0) : Math.min(stated ?? now, now),
    isTimed: stated !== undefined,
    isCheckout,
    account,
    set,
    circumstances,
  };
}

function takesPoints(event: PointEvent): boolean {
  return event.type === "DEDUCT" || event.type === "HOLD" || (event.type === "ADJUST" && event.point < 0);
}

export function isOfUser(turn: Turn): turn is Turn<UserEvent> {
  return turn.account !== undefined;
}

/** Writes the event's own entry, for what has just been done to its account. */
export function record(
  turn: Turn<UserEvent>,
  point: number,
  detail?: Detail,
  more?: Pick<Entry, "refSeq" | "held" | "pending">,
): Entry {
  const { event, set, account, meaning, businessKey, orderNo, time, circumstances } = turn;
  const { type, reqId, note } = event;
  const sentAt = orderNo === undefined || type === "REFUND" ? time : storedSentAt(turn);
  const { statementTitle, reportCategory } = event as Captions;
  const own = statementTitle || reportCategory ? { ...detail, statementTitle, reportCategory } : detail;
  const entry = account.enter(
    {
      type,
      reqId,
      terms: meaning.terms,
      point,
      eventTime: time,
      businessKey,
      orderNo,
      note,
      actor: turn.actor,
      refSeq: more?.refSeq,
      held: more?.held,
      pending: more?.pending,
      detail: sentAt === time ? own : { ...own, sentAt },
    },
    circumstances.now,
  );
  return set.indexEntry(entry);
}

/** When it joined its order. A refund of the whole order goes by this. A delayed event joined as it was sent. */
export function sentAtOf({ event, set, posting, time, isCheckout }: Turn<UserEvent>): number {
  if (event.deliverAt === undefined && !isCheckout) return time;
  return Math.min(
    time,
    set.task(event.reqId)?.event?.sentAt ?? event.occurredAt ?? posting.timestamp ?? time,
  );
}

/** An event that was queued with no time gets 0, which is before any refund that arrives after it. */
function storedSentAt(turn: Turn<UserEvent>): number {
  return turn.isTimed || turn.posting.via === "http" ? sentAtOf(turn) : 0;
}

/** `decideEvent` adds the balance, once all that follows from the event has been written. */
export function applied({ point }: Pick<Entry, "point">): Outcome {
  return { outcome: "applied", point };
}
