// What the ledger stores, as plain values. Times are epoch milliseconds.
import type { Meaning, UserEvent } from "@points-ledger/events";
import type { Limit } from "../rules/limits.js";

export interface AccountRow {
  userId: string;
  balance: number;
  expiring: number;
  seq: number;
  marks: Marks | null;
}

/** What is unusual about an account, so that an ordinary one is spared the look-ups. Stored as JSON. */
export interface Marks {
  /** None of its written-off points was valid at or after this time. */
  expiredUntil?: number;
  /** None of its delayed events is due before this time. */
  nextDue?: number;
  /** When its latest refund of a whole order happened. */
  orderRefundedAt?: number;
  /** How many of its events are waiting for the one that they refer to. */
  earlyEvents?: number;
  /** The sum of its tallies, from when a rule first asked for that. */
  totals?: Counts;
  /** It has had an earn taken back. */
  takeBacks?: true;
  /** How many of its holds and pending earns have yet to reach their deadline. */
  withheld?: number;
  /** The latest such deadline that has passed. */
  lapsedUntil?: number;
}

/** The points of one entry that expire at one time. */
export interface Lot {
  userId: string;
  /** The entry that earned it. */
  seq: number;
  expiresAt: number;
  /** Null if that is not known. Its points then count as having always been there. */
  earnedAt: number | null;
  points: number;
  /** In the balance. */
  remaining: number;
  /** Written off by EXPIRE entries. */
  expired: number;
  /** Written off, and then counted towards a refund of their earn, so that the user did not lose them twice. */
  waived: number;
}

/** Points that are out of the balance until some time. A hold that is ended by an event has no row. */
export interface Withheld {
  userId: string;
  /** The HOLD, or the earn. */
  seq: number;
  reqId: string;
  orderNo: string | null;
  kind: "held" | "pending";
  until: number;
  points: number;
  /** Those of its points that belong to lots. The rest are lasting. */
  draws: Draw[];
  /** Its time has passed, and its points are back in the balance. The row stays for events that come late. */
  lapsed: boolean;
}

export type EntryType = UserEvent["type"] | "EXPIRE" | "MATURE" | "IMPORT";

export interface Entry extends Meaning {
  type: EntryType;
  userId: string;
  seq: number;
  /** Null on a new entry that no event of its own asked for. It is given a random one as it is written. */
  reqId: string | null;
  /** What it changes of the balance, of the held points and of the pending points. */
  point: number;
  held?: number | null;
  pending?: number | null;
  balanceAfter: number;
  eventTime: number;
  businessKey?: string | null;
  orderNo?: string | null;
  note?: string | null;
  actor?: string | null;
  refSeq?: number | null;
  detail?: Detail | null;
}

export interface Award {
  rule: string;
  points: number;
  /** What it would have been without its limit. */
  beforeCap?: number;
  /** The key that cut it short. 0.1 had only `dailyCap`, and did not say so. */
  limit?: Limit;
  /** Its points are pending until then. */
  usableAt?: number;
  expiresAt?: number;
}

/** What was taken from one lot. */
export type Draw = [seq: number, expiresAt: number, points: number];

/** Running totals over all refunds of one entry, so that the latest refund is all that the next one needs. */
export interface Refunded {
  amount: string;
  /** Named by `point`. */
  points: number;
  /** When a refund with `all: true` happened. */
  allAt?: number;
}

/** Stored as JSON: a storage format. */
export interface Detail {
  rulesVersion?: number;
  awards?: Award[];
  attributes?: Record<string, string>;
  /** The user had no other event of this type. Only if a rule tests that. */
  first?: true;
  /** Of `TIME_ZONE` at the event's time, in minutes. Only if a rule tests the day or the hour. */
  utcOffset?: number;
  /** The rules for this type that did not apply, and why. Only 0.1 stored it: `withSkipped` works it out. */
  skipped?: [rule: string, condition: string][];
  /** On an earn that an older system paid, and whose own `point` is therefore 0: the points that it paid. */
  imported?: number;
  /** On an ADD or an IMPORT. */
  expiresAt?: number;
  draws?: Draw[];
  /** On a spend or a hold. An earn has it among its terms. */
  stationId?: string;
  releaseAt?: number;
  /** On a RELEASE that the hold's deadline brought about. */
  lapsed?: true;
  /** With an order number, if it is not the entry's time: when a delayed event was sent, or 0 if it told no time. */
  sentAt?: number;
  refunded?: Refunded;
  /** The reqId that a refund undoes, that of the hold which ends, or that of the earn which matures. */
  of?: string;
  /** What a refund did not take back, because it had expired. */
  expired?: number;
  /** What a refund took back of each rule's award. */
  taken?: [rule: string, points: number][];
  /** Why there was nothing to refund, hold or release. */
  voided?: Voided;
  /** On the first entry of a refund of a whole order: the points of all its entries. */
  wholeOrder?: number;
  /** On the further entries of such a refund: its reqId. */
  partOf?: string;
}

export type Voided = "refused" | "cancelled" | "released";

/** What the refunds of one earn have taken, and from where. Stored as JSON, and rewritten when that changes. */
export interface TakeBack {
  userId: string;
  /** The earn. */
  seq: number;
  /** Its latest claim. */
  lastSeq: number;
  /** The totals of its refunds that have no claim, because they were made before claims were kept. */
  unclaimed: Refunded | null;
  claims: Claim[];
}

/** How much of an earn one refund asks for. */
export interface Part {
  amount?: string;
  point?: number;
  all?: true;
}

/** One refund's claim on the account's points. */
export interface Claim {
  /** Its place among the account's entries: lots with a lower `seq` had arrived. */
  seq: number;
  time: number;
  /** Empty for the debt that an ADJUST leaves, which is claimed in the same way. */
  part: Part;
  /** What it takes of each of the earn's awards. Null stands for points that never expire. */
  due: [expiresAt: number | null, points: number][];
  /** How much of each it took while that was pending. */
  pending?: number[];
  /** Where the rest came from: the earn's own lots, other lots, and lasting points or debt. */
  own: Draw[];
  others: Draw[];
  lasting: number;
  /** The account's `seq` when it last found too few points. Lots that came after that do not replace `lasting`. */
  ranOutAt?: number;
  /** How many of the lasting points that were left, when claims were last settled, were not hidden from it. */
  spare: number;
  /** Those that it wanted after entry `at`, when later spends had taken them. No later credit makes up for them. */
  missed?: { at: number; points: number };
}

export interface Key extends Meaning {
  reqId: string;
  /** `repeat`: a second reqId for an order, invitee or verification. `refused`: a DEDUCT turned down over HTTP. */
  kind: "repeat" | "refused" | "cancel" | "imported";
  orderNo?: string | null;
  detail?: string | null;
}

export interface Task {
  reqId: string;
  /** `released`: it fell due and was handed on. */
  status: "pending" | "released" | "cancelled";
  /** Null while only its CANCEL has arrived. */
  event: TaskEvent | null;
}

export interface TaskEvent extends Meaning {
  /** Null for an event that had no delay, and came after its CANCEL. */
  deliverAt: number | null;
  sentAt: number;
  orderNo?: string | null;
  actor?: string | null;
  content?: string;
}

/** An event that came before the one that it refers to. */
export interface EarlyEvent {
  /** What it waits for: see `awaitedReqId` and `awaitedOrder`. */
  awaited: string;
  userId: string;
  reqId: string;
}

/** Both are net of refunds. Stored as JSON. */
export interface Counts {
  awarded: [rule: string, points: number][];
  standing: [type: string, earns: number][];
}

/** A user's earns of one day. */
export interface Tally extends Counts {
  userId: string;
  day: string;
}

/** What a rule has given all users. */
export interface RuleTotal {
  rule: string;
  points: number;
}

/** Rows of each table: those that a batch has read, or those that it has changed. */
export interface Facts {
  accounts: AccountRow[];
  entries: Entry[];
  lots: Lot[];
  takeBacks: TakeBack[];
  withheld: Withheld[];
  keys: Key[];
  tasks: Task[];
  earlyEvents: EarlyEvent[];
  tallies: Tally[];
  ruleTotals: RuleTotal[];
}
