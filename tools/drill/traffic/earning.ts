import { applied, atOnceOrLater, eventOf, type Scene, type Story, type UserEvent } from "./story.js";

export interface Earning {
  event: UserEvent;
  /** By the default rules, in the drill's own arithmetic. */
  point: number;
}

export function yuan(cents: number): string {
  return `${Math.floor(cents / 100)}.${String(cents % 100).padStart(2, "0")}`;
}

export function add(scene: Scene, point = scene.random.between(1, 500), part = "add"): Earning {
  return { event: eventOf(scene, part, { type: "ADD", userId: scene.userId, point }), point };
}

export function recharge(scene: Scene, cents = scene.random.between(1, 50_000), part = "recharge"): Earning {
  const fields = { type: "RECHARGE", userId: scene.userId, orderNo: scene.id, amount: yuan(cents) };
  return { event: eventOf(scene, part, fields), point: Math.floor(cents / 100) };
}

function charging(scene: Scene): Earning {
  const { id, userId, random } = scene;
  const cents = random.between(1, 20_000);
  const payMethod = random.pick(["BALANCE", "WECHAT", "ALIPAY", "CARD"]);
  const fields = { type: "CHARGING", userId, orderNo: id, amount: yuan(cents), payMethod, kwh: "12.5" };
  return {
    event: eventOf(scene, "charging", fields),
    point: payMethod === "BALANCE" ? 0 : Math.floor(cents / 100),
  };
}

function invite(scene: Scene): Earning {
  const fields = { type: "INVITE", userId: scene.userId, inviteeId: scene.id };
  return { event: eventOf(scene, "invite", fields), point: 50 };
}

function verify(scene: Scene): Earning {
  return { event: eventOf(scene, "verify", { type: "VERIFY", userId: scene.id }), point: 100 };
}

export function anyEarning(scene: Scene): Earning {
  return scene.random.pick([add, add, add, recharge, recharge, charging, charging, invite, verify])(scene);
}

export function earn(scene: Scene): Story {
  const { event, point } = anyEarning(scene);
  return { messages: [{ kind: "event", event }], expect: [applied(event, point)] };
}

export function sameReqIdTwice(scene: Scene): Story {
  const { event, point } = anyEarning(scene);
  return {
    messages: [
      { kind: "event", event },
      { kind: "event", event, afterMs: atOnceOrLater(scene) },
    ],
    expect: [applied(event, point)],
  };
}

export function sameOrderTwice(scene: Scene): Story {
  const { event, point } = scene.random.pick([recharge, charging, invite, verify])(scene);
  const again = { ...event, reqId: `${scene.id}-again` };
  const versions = [event, again].map(({ reqId }) => ({ reqId, point }));
  return {
    messages: [
      { kind: "event", event },
      { kind: "event", event: again, afterMs: atOnceOrLater(scene) },
    ],
    expect: [{ ...applied(event, point), versions }],
  };
}

/** One reqId with two point counts, or one order with two amounts. */
export function conflict(scene: Scene): Story {
  const [one, other] = scene.random.percent(50)
    ? [add(scene, 10), add(scene, 20)]
    : [recharge(scene, 1_000), recharge(scene, 2_000, "rival")];
  const versions = [one, other].map(({ event, point }) => ({
    reqId: event.reqId,
    point,
    rival: JSON.stringify(event),
  }));
  return {
    messages: [
      { kind: "event", event: one.event },
      { kind: "event", event: other.event, afterMs: atOnceOrLater(scene) },
    ],
    expect: [{ ...applied(one.event, one.point), versions }],
  };
}

export function rolledBack(scene: Scene): Story {
  return { messages: [{ kind: "rolled-back", event: anyEarning(scene).event }], expect: [] };
}
