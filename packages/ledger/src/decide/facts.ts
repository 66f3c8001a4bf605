// What the ledger stores, as plain values. Times are epoch milliseconds.
import type { Captions, Meaning, UserEvent } from "@points-ledger/events";
import type { Judgement } from "@points-ledger/rules";

export interface AccountRow {
  userId: string;
  balance: number;
  /** That of the latest entry. */
  seq: number;
  /** When points next expire, mature or are released. */
  dueAt: number | null;
  /** All else, as `account-state.ts` packs it. */
  state: Uint8Array;
}

/** A stretch of one of an account's lists that its row has no room for. */
export interface PageRow {
  userId: string;
  list: number;
  from: readonly number[];
  page: Uint8Array;
}

export type EntryType = UserEvent["type"] | "EXPIRE" | "MATURE" | "IMPORT" | "CORRECT";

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
  createTime: number;
  businessKey?: string | null;
  orderNo?: string | null;
  note?: string | null;
  actor?: string | null;
  /** For a refund or a correction, the entry that it changes. For the end of a hold, the hold. */
  refSeq?: number | null;
  detail?: Detail | null;
}

/** Running totals over all refunds of one entry, so that the latest refund is all that the next one needs. */
export interface Refunded {
  amount: string;
  /** Named by `point`. */
  points: number;
  /** When a refund with `all: true` happened. */
  allAt?: number;
  /** For an earn, what is left of each of its shares. */
  kept?: number[];
}

/** How much of its target one refund asks for. */
export interface Part {
  amount?: string;
  point?: number;
  all?: true;
}

/** Stored as JSON: a storage format. What only earlier releases wrote is in older/. */
export interface Detail extends Partial<Judgement>, Captions {
  /** The rules for this type that did not apply, and why. It is not stored: `inFull` works it out. */
  skipped?: [rule: string, condition: string][];
  /** On an earn that an older system paid, and whose own `point` is therefore 0: the points that it paid. Signed on a line of its history. */
  imported?: number;
  /** On an ADD or an IMPORT. */
  expiresAt?: number;
  /** On a DEDUCT or an ADJUST: how many of the points that it took, as it was applied, would have expired. */
  fromExpiring?: number;
  /** On a spend or a hold. An earn has it among its terms. */
  stationId?: string;
  releaseAt?: number;
  /** On a RELEASE that the hold's deadline brought about. */
  lapsed?: true;
  /** With an order number, if it is not the entry's time: when it was sent, or 0 if it was queued and told no time. */
  sentAt?: number;
  refunded?: Refunded;
  /** On a CORRECT: what its earn is given instead. */
  corrected?: Judgement;
  /** The reqId that a refund undoes, that of the hold which ends, that of the earn which matures, or that of a line of history. */
  of?: string;
  /** What a refund did not take back, because it had expired. */
  expired?: number;
  /** What a refund or a correction took back of each rule's award. Below zero, what a correction added. */
  taken?: [rule: string, points: number][];
  /** Why there was nothing to refund, hold or release. */
  voided?: Voided;
  /** On the first entry of a refund of a whole order: the points of all its entries. */
  wholeOrder?: number;
  /** On the further entries of such a refund: its reqId. */
  partOf?: string;
  /** On a FREEZE or an UNFREEZE that changed nothing, since a later one had come first. */
  overtaken?: true;
  /** On a RELEASE that a CLOSE brought about: its reqId. */
  closedBy?: string;
  /** The account was closed when the event came, so it changed nothing. */
  afterClosing?: true;
  /** All else has been removed from the entry but its points. */
  erased?: true;
}

export type Voided = "refused" | "cancelled" | "released";

/** A row of `point_key`: a reqId that is spoken for, but has no entry. */
export interface Key extends Meaning {
  reqId: string;
  /** `repeat`: a second reqId for an order, invitee or verification. `refused`: a checkout that was turned down. */
  kind: "repeat" | "refused" | "cancel" | "imported" | "erased";
  orderNo?: string | null;
  detail?: string | null;
}

/** A delayed event or a timer, or the CANCEL of one. */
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

/** What a rule has given all users. */
export interface RuleTotal {
  rule: string;
  points: number;
}

/** Rows of each table: those that a batch has read, or those that it has changed. */
export interface Facts {
  accounts: AccountRow[];
  pages: Omit<PageRow, "from">[];
  entries: Entry[];
  keys: Key[];
  tasks: Task[];
  earlyEvents: EarlyEvent[];
  ruleTotals: RuleTotal[];
}
