// Weeks of a user's life, sent at once and shuffled. The checker works out by the rule what they leave.
import type { Fact } from "../checker/expectation.js";
import { DAY_MS, midnightOf } from "./calendar.js";
import { asNewUser, atOnceOrLater, eventOf, type Message, type Scene, type Story } from "./story.js";

const DAYS = 28;
/** So many stories in a row have one saver. That account grows to some hundreds of entries, from all consumers at once. */
const STORIES_PER_SAVER = 5_000;

export function asSaver(scene: Scene): Scene {
  return { ...scene, userId: `saver${Math.floor(scene.number / STORIES_PER_SAVER)}` };
}

class History {
  private readonly facts: Fact[] = [];
  private readonly messages: Message[] = [];
  /** All that its debits may take. */
  private wanted = 0;

  constructor(private readonly scene: Scene) {}

  expiringCredit(): this {
    const { random, now } = this.scene;
    const day = random.between(0, DAYS);
    const [points, time] = [random.between(1, 100), this.timeOn(day)];
    const expiresAt = random.pick([
      this.midnight(random.between(day + 1, DAYS + 1)),
      this.midnight(DAYS + random.between(30, 33)),
      now + random.between(500, 4_000),
    ]);
    const reqId = this.send({ type: "ADD", point: points, occurredAt: time, expiresAt });
    this.facts.push({ is: "credit", reqId, points, time, expiresAt });
    return this.sometimesRefund(reqId, points);
  }

  /** It covers the debits so far, so each goes ahead in the end. If it happened after one, it repays that one's debt. */
  lastingCredit(): this {
    const [points, time] = [this.wanted, this.timeOn()];
    const reqId = this.send({ type: "ADD", point: points, occurredAt: time });
    this.facts.push({ is: "credit", reqId, points, time, expiresAt: Infinity });
    return this;
  }

  spend(): this {
    const [points, time] = [this.want(), this.timeOn()];
    const reqId = this.send({ type: "DEDUCT", point: points, occurredAt: time });
    this.facts.push({ is: "debit", reqId, points, time });
    return this.sometimesRefund(reqId, points);
  }

  hold(): this {
    const { random, now } = this.scene;
    const [points, time] = [this.want(), this.timeOn()];
    const reqId = this.send({ type: "HOLD", point: points, occurredAt: time, releaseAt: now + 30 * DAY_MS });
    const to = random.pick([undefined, 0, random.between(1, points)]);
    this.facts.push({ is: "debit", reqId, points, time, staysHeld: to === undefined });
    if (to === undefined) return this;
    const end = this.send({
      refReqId: reqId,
      ...(to ? { type: "CAPTURE", point: to } : { type: "RELEASE" }),
    });
    this.facts.push({ is: "lessening", reqId: end, of: reqId, to });
    return this;
  }

  takeAway(): this {
    const [points, time] = [this.want(), this.timeOn()];
    const reqId = this.send({ type: "ADJUST", point: -points, occurredAt: time, note: "a mistake" });
    this.facts.push({ is: "debit", reqId, points, time });
    return this;
  }

  /** It states a time in the past, which must not count. */
  checkout(): this {
    const points = this.want();
    const reqId = this.send({ type: "DEDUCT", point: points, occurredAt: this.timeOn() }, "post");
    this.facts.push({ is: "checkout", reqId, points, postedFrom: this.scene.now });
    return this;
  }

  story(): Story {
    const { scene, facts, messages } = this;
    return {
      messages: scene.random.shuffled(messages),
      expect: [{ kind: "history", userId: scene.userId, facts }],
    };
  }

  private sometimesRefund(of: string, points: number): this {
    const { random } = this.scene;
    if (random.percent(75)) return this;
    const to = random.pick([0, random.between(0, points - 1)]);
    const reqId = this.send({
      type: "REFUND",
      refReqId: of,
      ...(to ? { point: points - to } : { all: true }),
    });
    this.facts.push({ is: "lessening", reqId, of, to });
    return this;
  }

  private want(): number {
    const points = this.scene.random.between(1, 100);
    this.wanted += points;
    return points;
  }

  /** Day `DAYS + 1` was yesterday. */
  private midnight(day: number): number {
    return midnightOf(this.scene.now) + (day - DAYS - 2) * DAY_MS;
  }

  /** Points expire at midnights, so the order of equal times, and of times within one second, decides. */
  private timeOn(day = this.scene.random.between(0, DAYS)): number {
    return this.midnight(day) + this.scene.random.pick([-1, 0, 0, 400]);
  }

  private send(fields: { type: string; [field: string]: unknown }, kind: "event" | "post" = "event"): string {
    const { scene, messages } = this;
    const event = eventOf(scene, `h${messages.length}`, { userId: scene.userId, ...fields });
    messages.push({ kind, event, afterMs: atOnceOrLater(scene) });
    return event.reqId;
  }
}

export function coveredHistory(shared: Scene): Story {
  const { random } = shared;
  const history = new History(random.percent(50) ? asSaver(shared) : asNewUser(shared));
  history.expiringCredit().expiringCredit().spend();
  if (random.percent(50)) history.hold();
  else history.spend();
  if (random.percent(30)) history.checkout();
  return history.lastingCredit().story();
}

/** It may end in debt, so it has no spend from a queue, which would wait for ever. */
export function historyWithDebts(shared: Scene): Story {
  const history = new History(asNewUser(shared)).expiringCredit().expiringCredit().takeAway().takeAway();
  return (shared.random.percent(30) ? history.checkout() : history).story();
}
