// Made-up histories of two users, with every type of event. The numbers are small, so that things collide.
import type { EventType } from "@points-ledger/events";
import fc from "fast-check";
import type { EventPosting } from "../decide/posting.js";
import { postingOf, START } from "./memory-ledger.js";

export const HOUR = 3_600_000;

export const RULES = `payMethods: [CARD]
actions: [check-in, review]
rules:
  - { name: recharge, on: RECHARGE, unless: { minAmount: 12 }, earn: { points: 1, perAmount: 2 } }
  - { name: large, on: RECHARGE, when: { minAmount: 12 }, earn: { points: 1, perAmount: 1 }, expiresAfter: 2 days }
  - { name: short, on: CHARGING, earn: { points: 1, perAmount: 1 }, dailyCap: 15, expiresAfter: 1 day }
  - { name: long, on: CHARGING, when: { minAmount: 5 }, earn: { points: 1, perKwh: 3 }, expiresAfter: 3 days }
  - { name: lasting, on: CHARGING, earn: { points: 2 } }
  - { name: slow, on: RECHARGE, when: { minAmount: 7.5 }, earn: { points: 1, perAmount: 3 }, usableAfter: 1 day }
  - { name: slow-short, on: CHARGING, earn: { points: 1, perAmount: 2 }, usableAfter: 1 day, expiresAfter: 1 day }
  - { name: gold, on: CHARGING, when: { attributes: { tier: GOLD } }, earn: { times: 0.5, of: [short, long] }, monthlyCap: 12, expiresAfter: never }
  - { name: first, on: RECHARGE, when: { first: true, minAmount: 5 }, earn: { points: 6 }, expiresAtEndOf: month }
  - { name: weekend, on: RECHARGE, when: { weekdays: [SAT, SUN] }, earn: { times: 1, of: recharge }, lifetimeCap: 5 }
  - { name: check-in, on: ACTION, when: { action: check-in }, earn: { points: 3 }, oncePer: day, expiresAfter: 1 day }
  - { name: review, on: ACTION, when: { action: review }, earn: { points: 4 }, oncePer: week }
  - { name: campaign, on: ACTION, earn: { points: 4 }, budget: 10 }
  - { name: invite, on: INVITE, earn: { points: 5 }, expiresAfter: 1 day }
  - { name: verify, on: VERIFY, earn: { points: 10 } }
`;

/** An event's fields. `back` names the event that many steps before, counting only those of `ofType`. Lifetimes are in hours. */
export type Fields = {
  type: EventType;
  back?: number;
  ofType?: string;
  lasts?: number;
  holdsFor?: number;
} & Record<string, unknown>;

const sometimes = <Value>(oneIn: number, arbitrary: fc.Arbitrary<Value>): fc.Arbitrary<Value | undefined> =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, arbitrary);
const small = fc.nat(20);
const order = fc.nat(5);
const amount = fc.constantFrom(0, 7, 7.5, 12, 12);
const back = fc.oneof(
  { weight: 5, arbitrary: fc.integer({ min: -2, max: 4 }) },
  { weight: 4, arbitrary: fc.nat(20) },
  fc.nat(2_000),
);
const lasts = fc.option(fc.integer({ min: 0, max: 90 }), { nil: undefined, freq: 3 });

const parts = fc.oneof(
  fc.constant({ all: true }),
  fc.record({ point: fc.nat(8) }),
  fc.record({ amount: fc.constantFrom(1, 2.5, 4, 7) }),
);
const byOrder = fc.oneof(
  fc.record({
    orderNo: order,
    all: fc.constant(true),
    refType: sometimes(3, fc.constantFrom("DEDUCT", "CHARGING")),
    spendsOnly: sometimes(4, fc.constant(true)),
    earnsOnly: sometimes(4, fc.constant(true)),
  }),
  fc.record({ orderNo: order, amount: fc.constantFrom(2.5, 7) }),
  fc.record({ orderNo: order, point: fc.nat(8), refType: fc.constantFrom("DEDUCT", "RECHARGE") }),
);

/** How often each type comes, and its fields. */
const TYPES: Record<EventType, [weight: number, fields: fc.Arbitrary<object>]> = {
  ADD: [10, fc.record({ point: small, lasts, orderNo: sometimes(6, order) })],
  DEDUCT: [10, fc.record({ point: small, orderNo: sometimes(2, order) })],
  RECHARGE: [3, fc.record({ orderNo: order, amount })],
  CHARGING: [
    4,
    fc.record({
      orderNo: order,
      amount,
      kwh: fc.constant(10),
      payMethod: fc.constant("CARD"),
      tier: sometimes(2, fc.constant("GOLD")),
    }),
  ],
  INVITE: [1, fc.record({ inviteeId: fc.nat(3) })],
  VERIFY: [1, fc.constant({})],
  ACTION: [4, fc.record({ action: fc.constantFrom("check-in", "check-in", "review") })],
  REFUND: [
    12,
    fc.oneof(
      { weight: 2, arbitrary: fc.tuple(back, parts).map(([back, part]) => ({ back, ...part })) },
      byOrder,
    ),
  ],
  HOLD: [
    5,
    fc.record({
      point: small,
      upTo: fc.boolean(),
      holdsFor: sometimes(2, fc.nat(40)),
      orderNo: sometimes(2, order),
    }),
  ],
  CAPTURE: [
    4,
    fc.record({ back: fc.integer({ min: -1, max: 1 }), ofType: fc.constant("HOLD"), point: fc.nat(8) }),
  ],
  RELEASE: [2, fc.record({ back: fc.integer({ min: -1, max: 1 }), ofType: fc.constant("HOLD") })],
  ADJUST: [3, fc.record({ point: fc.integer({ min: -25, max: 15 }), note: fc.constant("n") })],
  FREEZE: [1, fc.constant({ note: "n" })],
  UNFREEZE: [2, fc.constant({ note: "n" })],
  CLOSE: [3, fc.constant({ note: "n" })],
  TIMER: [1, fc.constant({ topic: "t" })],
  CANCEL: [2, fc.record({ back })],
};

export function fieldsOf(...types: EventType[]): fc.Arbitrary<Fields> {
  return fc.oneof(
    ...types.map((type) => ({
      weight: TYPES[type][0],
      arbitrary: TYPES[type][1].map((fields) => ({ type, ...fields })),
    })),
  );
}

export interface Step {
  fields: Fields;
  user: "a" | "b";
  /** Since the step before, in milliseconds. */
  after?: number;
  /** `seconds`: its sender cuts its times to whole seconds. `none`: it states none. */
  clock?: "seconds" | "none";
  /** It happened this long before it was sent. */
  backHours?: number;
  /** It may be in the past. */
  delayHours?: number;
  /** It is a second copy of the event that many steps before. */
  copyOf?: number;
  overHttp?: boolean;
  /** How long it is on its way, in a delivery that is out of order. */
  lateBy?: number;
  endsBatch?: boolean;
}

const moment = fc.constantFrom(0, 0, 1, 400, 1_000, 61_001);
const hours = (most: number): fc.Arbitrary<number> => fc.nat(most).map((count) => count * HOUR);

export function stepsOf(fields: fc.Arbitrary<Fields>, length: fc.ArrayConstraints): fc.Arbitrary<Step[]> {
  const step = fc.record({
    fields,
    user: fc.constantFrom("a", "a", "a", "a", "a", "b"),
    after: fc.oneof({ weight: 3, arbitrary: moment }, hours(40)),
    clock: sometimes(3, fc.constantFrom("seconds", "seconds", "seconds", "none")),
    backHours: sometimes(6, fc.nat(100)),
    delayHours: sometimes(8, fc.integer({ min: -30, max: 50 })),
    copyOf: sometimes(12, fc.nat(9)),
    overHttp: sometimes(5, fc.constant(true)),
    lateBy: fc.oneof(moment, hours(100)),
    endsBatch: sometimes(4, fc.constant(true)),
  });
  return fc.array(step, { size: "max", ...length });
}

/** Mostly credits, spends and refunds of those, so that debts pile up and spends change places. */
const tangled = fc.oneof(
  fc.record({ type: fc.constant("ADD"), point: fc.constantFrom(5, 10), lasts }),
  fc.record({ type: fc.constant("DEDUCT"), point: fc.constantFrom(5, 10) }),
  fc.record({
    type: fc.constant("REFUND"),
    ofType: fc.constantFrom("ADD", "ADD", "DEDUCT"),
    back: fc.integer({ min: 1, max: 3 }),
    point: fc.constant(5),
  }),
  fieldsOf("HOLD", "CAPTURE", "RELEASE", "RECHARGE", "CHARGING", "ADJUST"),
) as fc.Arbitrary<Fields>;

const EVERY_TYPE = Object.keys(TYPES) as EventType[];
/** Little happens after a CLOSE, so most histories have none. */
const anyFields = fieldsOf(...EVERY_TYPE.filter((type) => type !== "CLOSE"));

export const histories = fc.oneof(
  { weight: 3, arbitrary: stepsOf(anyFields, { minLength: 1, maxLength: 50 }) },
  { weight: 3, arbitrary: stepsOf(tangled, { minLength: 1, maxLength: 30 }) },
  stepsOf(fieldsOf(...EVERY_TYPE), { minLength: 1, maxLength: 50 }),
);

/** Gifts, holds and waits that last for months, so that each of an account's lists outgrows its row. */
const lingering = fc.oneof(
  fc.record({ type: fc.constant("ADD"), point: fc.nat(80), lasts: fc.nat(9_000) }),
  fc.record({ type: fc.constant("HOLD"), point: fc.nat(3), holdsFor: fc.nat(9_000) }),
  fieldsOf("UNFREEZE"),
) as fc.Arbitrary<Fields>;

export const longHistories = stepsOf(fc.oneof({ weight: 3, arbitrary: anyFields }, lingering), {
  minLength: 2_000,
  maxLength: 3_000,
});

export interface Sent {
  time: number;
  posting: EventPosting;
  step: Step;
}

/** Ids carry `run`, so that runs can share a database. */
export function sentOf(steps: Step[], run: string | number = "r"): Sent[] {
  const sent: Sent[] = [];
  const idOf = (index: number): string => `${run}-${String(index).padStart(3, "0")}`;
  let time = START;
  for (const [index, step] of steps.entries()) {
    time += step.after ?? 0;
    const { back, ofType, lasts, holdsFor, orderNo, inviteeId, tier, ...fields } = step.fields;
    const told = (at: number): number => (step.clock === "seconds" ? at - (at % 1000) : at);
    const occurredAt = told(time - (step.backHours ?? 0) * HOUR);
    const delayHours = step.delayHours ?? (fields.type === "TIMER" ? 1 : undefined);
    const deliverAt = delayHours === undefined ? undefined : told(time + delayHours * HOUR);
    const inHours = (count?: number): number | undefined =>
      count === undefined ? undefined : (deliverAt ?? occurredAt) + count * HOUR;
    // Orders and invitees move on, or a long history would soon have used them all.
    const nameOf = (some: unknown): string | undefined =>
      some === undefined
        ? undefined
        : `${run}-${step.user}-${some}-${typeof some === "number" ? Math.floor(index / 50) : ""}`;
    const posting = postingOf({
      ...fields,
      reqId: idOf(index),
      userId: `${run}-${step.user}`,
      orderNo: nameOf(orderNo),
      inviteeId: nameOf(inviteeId),
      refReqId: back === undefined ? undefined : idOf(placeOf(steps, index, back || 1, ofType)),
      expiresAt: inHours(lasts),
      releaseAt: inHours(holdsFor),
      attributes: { tier },
      occurredAt: step.clock === "none" ? undefined : occurredAt,
      deliverAt,
      via: step.overHttp ? "http" : "queue",
    });
    sent.push({ time, step, posting: (step.copyOf && sent[index - step.copyOf]?.posting) || posting });
  }
  return sent;
}

function placeOf(steps: Step[], from: number, back: number, type: string | undefined): number {
  if (type === undefined) return from - back;
  const places = [...steps.keys()].filter((place) => steps[place]?.fields.type === type);
  return (
    (back > 0 ? places.filter((place) => place < from).at(-back) : places.find((place) => place > from)) ?? -1
  );
}

export function usersOf(run: string | number = "r"): string[] {
  return [`${run}-a`, `${run}-b`];
}
