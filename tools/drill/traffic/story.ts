import type { Account, Applied, Expectation } from "../checker/expectation.js";
import type { Random } from "../random.js";
import type { RawMessage } from "../rig/foreign-service.js";

export interface Event {
  reqId: string;
  type: string;
  [field: string]: unknown;
}

export interface UserEvent extends Event {
  userId: string;
}

/** A `post` goes over HTTP, and an `event` in any other way. */
export type Message = (
  | { kind: "event" | "post" | "rolled-back"; event: Event }
  | ({ kind: "raw" } & RawMessage)
) & {
  afterMs?: number;
};

/** A few messages that belong together, and what must come of them in whatever order they arrive. */
export interface Story {
  messages: Message[];
  /** Each group is sent once all before it have been answered. */
  afterwards?: Message[][];
  expect: Expectation[];
}

export interface Scene {
  /** How many stories came before. */
  number: number;
  /** No other story has it. */
  id: string;
  /** Shared with other stories, so that consumers contend for it. */
  userId: string;
  now: number;
  /** The period of the bonus that is to be corrected next. */
  openPeriod: number;
  random: Random;
}

/** `occurredAt` is set here, and not by the producer, so that every try sends the same bytes. */
export function eventOf<Fields extends { type: string }>(
  { id, now }: Scene,
  part: string,
  fields: Fields,
): Fields & Event {
  return { reqId: `${id}-${part}`, occurredAt: now, ...fields };
}

export function applied({ reqId, type, userId }: UserEvent, point: number): Applied {
  return { kind: "applied", type, userId, versions: [{ reqId, point }] };
}

/** Long enough for the message before it to be decided first, on an idle machine. */
export function aLittleLater({ random }: Scene): number {
  return random.between(100, 1_500);
}

/** Half of the pairs are sent the wrong way round. */
export function inEitherOrder(scene: Scene, first: Event, second: Event): Message[] {
  const [early, late] = scene.random.percent(50) ? [first, second] : [second, first];
  return [
    { kind: "event", event: early },
    { kind: "event", event: late, afterMs: aLittleLater(scene) },
  ];
}

/** Half of the events leave at once, and race. */
export function atOnceOrLater(scene: Scene): number {
  return scene.random.percent(50) ? 0 : aLittleLater(scene);
}

export function inAnyOrder(scene: Scene, ...events: Event[]): Message[] {
  return events.map((event) => ({ kind: "event", event, afterMs: atOnceOrLater(scene) }));
}

/** A new user has nothing else to spend, so a debit that comes first has to wait. */
export function asNewUser(scene: Scene): Scene {
  return { ...scene, userId: scene.id };
}

/** For a new user. */
export function accountStory(
  scene: Scene,
  events: Event[],
  endings: Account["endings"],
  timed?: Account["timed"],
): Story {
  const reqIds = events.map(({ reqId }) => reqId);
  return {
    messages: inAnyOrder(scene, ...events),
    expect: [{ kind: "account", userId: scene.userId, reqIds, endings, timed }],
  };
}
