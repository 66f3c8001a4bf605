import type { Applied, Timer } from "../checker/expectation.js";
import { anyEarning } from "./earning.js";
import { applied, type Event, eventOf, inEitherOrder, type Scene, type Story } from "./story.js";

const MONTH_MS = 30 * 24 * 3_600_000;

/** A delayed event or a timer, and what it does when it falls due. */
function task(scene: Scene, deliverAt: number): { event: Event; effect: Applied | Timer } {
  if (scene.random.percent(50)) {
    const { event, point } = anyEarning(scene);
    return { event: { ...event, deliverAt }, effect: { ...applied(event, point), notBefore: deliverAt } };
  }
  const topic = scene.random.pick(["order.close", "promotion.end"]);
  const payload = { orderNo: scene.id };
  const event = eventOf(scene, "timer", { type: "TIMER", topic, deliverAt, payload });
  const body = JSON.stringify(payload);
  return { event, effect: { kind: "timer", reqId: event.reqId, topic, body, notBefore: deliverAt } };
}

export function dueSoon(scene: Scene): Story {
  const { event, effect } = task(scene, scene.now + scene.random.between(0, 5_000));
  const copies: Story["messages"] = scene.random.percent(10)
    ? [{ kind: "event", event, afterMs: scene.random.between(0, 3_000) }]
    : [];
  return { messages: [{ kind: "event", event }, ...copies], expect: [effect] };
}

export function dueNextMonth(scene: Scene): Story {
  const deliverAt = scene.now + MONTH_MS;
  const { event } = task(scene, deliverAt);
  return {
    messages: [{ kind: "event", event }],
    expect: [{ kind: "scheduled", reqId: event.reqId, deliverAt }],
  };
}

/** Due within the drill, so that a cancelled task has its chance to run. Some cancels race the scheduler. */
export function cancelled(scene: Scene): Story {
  const deliverAt = scene.now + scene.random.between(1_000, 5_000);
  const { event, effect } = task(scene, deliverAt);
  const cancel = eventOf(scene, "cancel", { type: "CANCEL", refReqId: event.reqId });
  return {
    messages: inEitherOrder(scene, event, cancel),
    expect: [
      {
        kind: "cancelled",
        reqId: event.reqId,
        sentAt: scene.now,
        deliverAt,
        cancel: { reqId: cancel.reqId, message: JSON.stringify(cancel) },
        otherwise: effect,
      },
    ],
  };
}
