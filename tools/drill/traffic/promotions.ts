// Stories under the conditions and limits of `rules.ts`.
import type { Limit } from "../checker/expectation.js";
import { DAY_MS, dayOf, HOUR_MS, midnightOf, wallClock } from "./calendar.js";
import { yuan } from "./earning.js";
import { budgetOf, campaignAt } from "./rules.js";
import { applied, asNewUser, eventOf, inAnyOrder, type Scene, type Story, type UserEvent } from "./story.js";

/** Within the last 40 days, and mostly within a millisecond of a whole hour, where the rules' periods meet. */
function pastTime({ now, random }: Scene): number {
  const hour = midnightOf(now) - random.between(1, 40 * 24) * HOUR_MS;
  return hour + random.pick([-1, 0, random.between(0, HOUR_MS - 1)]);
}

export function promotedCharge(scene: Scene): Story {
  const { id, userId, random } = scene;
  const [cents, tenthsOfKwh] = [random.between(1, 20_000), random.between(1, 900)];
  const payMethod = random.pick(["BALANCE", "WECHAT", "CARD"]);
  const tier = random.pick(["GOLD", "PLATINUM", "SILVER", "gold"]);
  const stationId = random.pick(["PARK", "PARK", "MALL"]);
  const occurredAt = pastTime(scene);
  const kwh = `${Math.floor(tenthsOfKwh / 10)}.${tenthsOfKwh % 10}`;
  const fields = {
    userId,
    orderNo: id,
    amount: yuan(cents),
    payMethod,
    kwh,
    stationId,
    attributes: { tier },
  };
  const event = eventOf(scene, "charging", { type: "CHARGING", ...fields, occurredAt });

  const [weekday, hour] = [wallClock(occurredAt).getUTCDay(), wallClock(occurredAt).getUTCHours()];
  const plain = payMethod === "BALANCE" ? 0 : Math.floor(cents / 100);
  const gold = tier === "GOLD" || tier === "PLATINUM" ? Math.floor(plain / 2) : 0;
  const weekend = stationId === "PARK" && (weekday === 6 || weekday === 0) ? plain : 0;
  const night = stationId === "PARK" && (hour >= 22 || hour < 6) ? Math.floor((tenthsOfKwh * 3) / 20) : 0;
  return { messages: [{ kind: "event", event }], expect: [applied(event, plain + gold + weekend + night)] };
}

/** The events race each other. Each earns `plain`, and whatever its limit leaves. */
function underLimits(scene: Scene, events: [UserEvent, Limit][], plain = 0): Story {
  return {
    messages: inAnyOrder(scene, ...events.map(([event]) => event)),
    expect: events.map(([event, limit]) => ({ ...applied(event, plain), limit })),
  };
}

export function firstCharge(shared: Scene): Story {
  const scene = asNewUser(shared);
  const { userId } = scene;
  const fields = { type: "CHARGING", userId, amount: "12.30", payMethod: "CARD", stationId: "NEW" };
  const limit = { pool: `first-charge ${userId}`, most: 200, asks: 200 };
  const charge = (part: string) => eventOf(scene, part, { ...fields, orderNo: `${scene.id}-${part}` });
  return underLimits(
    scene,
    [
      [charge("a"), limit],
      [charge("b"), limit],
    ],
    12,
  );
}

const LIMITED_ACTIONS = [
  { action: "check-in", asks: 5, most: 5, periodOf: dayOf },
  // Day 0 was a Thursday, and weeks begin on Monday.
  { action: "quiz", asks: 8, most: 8, periodOf: (time: number) => Math.floor((dayOf(time) + 3) / 7) },
  { action: "welcome", asks: 30, most: 30, periodOf: () => "ever" },
  { action: "survey", asks: 40, most: 100, periodOf: dayOf },
  {
    action: "review",
    asks: 40,
    most: 100,
    periodOf: (time: number) => wallClock(time).toISOString().slice(0, 7),
  },
  { action: "share", asks: 40, most: 100, periodOf: () => "ever" },
];

/** Four of one action, some of them just before a midnight. Other stories draw on the same user's limits. */
export function limitedActions(scene: Scene): Story {
  const { userId, random } = scene;
  const { action, asks, most, periodOf } = random.pick(LIMITED_ACTIONS);
  const midnight = midnightOf(pastTime(scene));
  const events = ["a", "b", "c", "d"].map((part): [UserEvent, Limit] => {
    const occurredAt = midnight + random.pick([-1, 0, HOUR_MS, DAY_MS - 1]);
    const event = eventOf(scene, part, { type: "ACTION", userId, action, occurredAt });
    return [event, { pool: `${action} ${userId} ${periodOf(occurredAt)}`, most, asks }];
  });
  return underLimits(scene, events);
}

/** Three users, whom no lock puts in line, draw on one budget. */
export function luckyDraw(scene: Scene): Story {
  const campaign = campaignAt(scene.number);
  const fields = { type: "ACTION", action: "draw", attributes: { campaign: `no. ${campaign}` } };
  const limit = { pool: `budget ${campaign}`, most: budgetOf(campaign), asks: 7 };
  const draw = (part: string) => eventOf(scene, part, { ...fields, userId: `${scene.userId}${part}` });
  return underLimits(
    scene,
    ["a", "b", "c"].map((part) => [draw(part), limit]),
  );
}
