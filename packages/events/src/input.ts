// Events as a service hands them to the producer.

/** Pass an id above 2^53 as text or a bigint: a number has lost digits by then. */
export type Id = string | number | bigint;
/** Text keeps every digit: "19.99". */
export type Decimal = string | number;
/** A Date, ISO 8601, epoch milliseconds, or `2026-01-31 08:00:00` in the ledger's time zone. */
export type Time = Date | string | number;

interface UserEventInput {
  reqId: string;
  userId: Id;
  occurredAt?: Time;
  deliverAt?: Time;
  orderNo?: Id;
  note?: string;
}

export type RefundableType =
  "ADD" | "DEDUCT" | "CAPTURE" | "RECHARGE" | "CHARGING" | "INVITE" | "VERIFY" | "ACTION";

type RefundInput = { type: "REFUND"; spendsOnly?: boolean; earnsOnly?: boolean } & (
  | { refReqId: string }
  | { orderNo: Id; refType?: RefundableType }
) &
  ({ amount: Decimal } | { point: number } | { all: true });

type EarningInput = {
  /** Up to 20 short values for the rules to test, such as the member's tier. */
  attributes?: Record<string, Id | boolean | null | undefined>;
} & (
  | { type: "RECHARGE"; orderNo: Id; amount: Decimal }
  | { type: "CHARGING"; orderNo: Id; amount: Decimal; payMethod: string; kwh?: Decimal; stationId?: Id }
  | { type: "INVITE"; inviteeId: Id }
  | { type: "VERIFY" }
  | { type: "ACTION"; action: string }
);

type CaptionedInput = {
  /** What the user reads in the statement. */
  statementTitle?: string | { en?: string; zh?: string };
  /** Its row in `points report --by category`. */
  reportCategory?: string;
} & (
  | { type: "ADD" | number; point: number; expiresAt?: Time }
  | { type: "DEDUCT"; point: number; stationId?: Id }
  | { type: "HOLD"; point: number; upTo?: boolean; releaseAt?: Time; stationId?: Id }
  | { type: "ADJUST"; point: number; note: string }
);

export type EventInput =
  | (UserEventInput &
      (
        | CaptionedInput
        | { type: "CAPTURE"; refReqId: string; point: number; stationId?: Id }
        | { type: "RELEASE"; refReqId: string }
        | { type: "FREEZE" | "UNFREEZE" | "CLOSE"; note: string }
        | EarningInput
        | RefundInput
      ))
  | { type: "TIMER"; reqId: string; topic: string; deliverAt: Time; payload?: unknown }
  | { type: "CANCEL"; reqId: string; refReqId: string };
