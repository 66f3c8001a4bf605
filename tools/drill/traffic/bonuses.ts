// The rule `bonus` is wrong on purpose. Its earns happened in periods of their own, which are corrected one by one.
import type { Fact } from "../checker/expectation.js";
import { DAY_MS, HOUR_MS, midnightOf } from "./calendar.js";
import { asSaver } from "./histories.js";
import { WRONG_BONUS } from "./rules.js";
import { asNewUser, eventOf, inAnyOrder, type Scene, type Story } from "./story.js";

/** Before any other story's events, so that a correction's file needs no other rule. */
const FIRST_PERIOD = midnightOf(Date.now()) - 100 * DAY_MS;

/** In turn: fewer points that are still to expire, and more that have expired in the midst of the user's history. */
const rightBonus = (period: number) => (period % 2 ? { points: 70, days: 85 } : { points: 25, days: 200 });

export function correctionOf(period: number): { from: number; to: number; file: string } {
  const { points, days } = rightBonus(period);
  const rule = { name: "bonus", on: "ACTION", when: { action: ["bonus"] }, earn: { points } };
  const from = FIRST_PERIOD + period * HOUR_MS;
  const rules = [{ ...rule, expiresAfter: `${days} days` }];
  return {
    from,
    to: from + HOUR_MS,
    file: JSON.stringify({ payMethods: ["CARD"], actions: ["bonus"], rules }),
  };
}

function bonusIn(scene: Scene, period: number) {
  const { userId, random } = scene;
  const time =
    FIRST_PERIOD + period * HOUR_MS + random.pick([0, HOUR_MS - 1, random.between(0, HOUR_MS - 1)]);
  const event = eventOf(scene, "bonus", { type: "ACTION", userId, action: "bonus", occurredAt: time });
  const { points, days } = rightBonus(period);
  const corrected = { period, points, expiresAt: midnightOf(time) + (days + 1) * DAY_MS };
  const fact: Fact = {
    is: "credit",
    reqId: event.reqId,
    points: WRONG_BONUS,
    time,
    expiresAt: Infinity,
    corrected,
  };
  return { event, fact };
}

/** Some belong to the period before. They race its correction, or come after it. */
export function bonus(shared: Scene): Story {
  const { random, openPeriod } = shared;
  const scene = random.percent(30) ? asSaver(shared) : asNewUser(shared);
  const { userId } = scene;
  const { event, fact } = bonusIn(scene, random.percent(30) ? Math.max(openPeriod - 1, 0) : openPeriod);
  if (random.percent(80))
    return { messages: [{ kind: "event", event }], expect: [{ kind: "history", userId, facts: [fact] }] };
  const undo = eventOf(scene, "refund", { type: "REFUND", userId, refReqId: event.reqId, all: true });
  const facts: Fact[] = [fact, { is: "lessening", reqId: undo.reqId, of: event.reqId, to: 0 }];
  return { messages: inAnyOrder(scene, event, undo), expect: [{ kind: "history", userId, facts }] };
}

/** Once it has been answered, the open period has something to correct. */
export function postedBonus(shared: Scene): Story {
  const scene = asNewUser(shared);
  const { event, fact } = bonusIn(scene, scene.openPeriod);
  return {
    messages: [{ kind: "post", event }],
    expect: [{ kind: "history", userId: scene.userId, facts: [fact] }],
  };
}
