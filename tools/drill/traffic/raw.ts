import { add } from "./earning.js";
import { applied, type Scene, type Story, type UserEvent } from "./story.js";

const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

/** Each keeps the reqId, so no two stories have the same bytes. */
const DAMAGE: ((event: UserEvent) => Buffer)[] = [
  (event) => json(event).subarray(0, -5),
  (event) => Buffer.from(JSON.stringify({ ...event, note: "caf\xe9 \xff\xfe" }), "latin1"),
  (event) => Buffer.concat([json(event), Buffer.of(0)]),
  (event) => json({ ...event, reqId: `${event.reqId}\0` }),
  (event) => json({ ...event, type: 99 }),
  (event) => json({ ...event, point: undefined }),
  (event) => json({ ...event, type: "DEDUCT", point: -50 }),
  (event) => json({ ...event, point: 1.5 }),
  (event) => json({ ...event, occurredAt: 1_774_315_140 }),
  (event) => json({ ...event, type: "CHARGING", orderNo: event.reqId, amount: 5, payMethod: "SHELLS" }),
];

const oversized = (event: UserEvent): Buffer => json({ ...event, padding: "x".repeat(66_000) });

export function badMessage(scene: Scene): Story {
  const { random } = scene;
  const raw = (random.percent(1) ? oversized : random.pick(DAMAGE))(add(scene).event);
  return {
    messages: random.percent(20)
      ? [
          { kind: "raw", raw },
          { kind: "raw", raw },
        ]
      : [{ kind: "raw", raw }],
    expect: [{ kind: "set aside", reason: "invalid", bytes: raw }],
  };
}

/** As a Java service may write it: a numbered type, a number as text, and the JSON inside a JSON string. */
export function foreignSpelling(scene: Scene): Story {
  const { event, point } = add(scene);
  const raw = json(JSON.stringify({ ...event, type: 1, point: String(point), note: null }));
  return { messages: [{ kind: "raw", raw, reqId: event.reqId }], expect: [applied(event, point)] };
}
