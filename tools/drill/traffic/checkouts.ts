// Spends over HTTP, and freezes. Each story has a user of its own, who is first given 100 points.
import type { Account, Expectation, Line } from "../checker/expectation.js";
import { add } from "./earning.js";
import {
  asNewUser,
  atOnceOrLater,
  type Event,
  eventOf,
  inAnyOrder,
  type Message,
  type Scene,
  type Story,
} from "./story.js";

const SPENT: Line = { type: "DEDUCT", point: -60 };
const FROZEN: Line = { type: "FREEZE", point: 0 };
const UNFROZEN: Line = { type: "UNFREEZE", point: 0 };

const posts = (...events: Event[]): Message[] => events.map((event) => ({ kind: "post", event }));

function spendOf(scene: Scene, part: string, type = "DEDUCT", point = 60): Event {
  return eventOf(scene, part, { type, userId: scene.userId, point });
}

/** The ledger takes a time that is still to come for now, so these are safely in the past. */
function statusOf(scene: Scene, part: string, type: string, secondsAgo: number): Event {
  const occurredAt = scene.now - 10_000 - 1_000 * secondsAgo;
  return eventOf(scene, part, { type, userId: scene.userId, note: "many invitations", occurredAt });
}

function checkouts(events: Event[], ...told: string[][]): Expectation {
  return { kind: "checkouts", reqIds: events.map(({ reqId }) => reqId), told };
}

function withCredit(
  scene: Scene,
  afterwards: Message[][],
  { endings, applies = [], frozen }: Pick<Account, "endings" | "frozen"> & { applies?: Event[] },
  ...more: Expectation[]
): Story {
  const credit = { ...add(scene, 100).event, occurredAt: scene.now - 60_000 };
  const account: Account = {
    kind: "account",
    userId: scene.userId,
    reqIds: [credit, ...applies].map(({ reqId }) => reqId),
    endings: endings.map((ending) => [{ type: "ADD", point: 100 }, ...ending]),
    frozen,
  };
  return { messages: posts(credit), afterwards, expect: [account, ...more] };
}

/** They go to both processes at once, and the points suffice for one. One of them is posted twice. */
export function rivalCheckouts(shared: Scene): Story {
  const scene = asNewUser(shared);
  const [spend, hold] = [spendOf(scene, "deduct"), spendOf(scene, "hold", "HOLD")];
  return withCredit(
    scene,
    [posts(spend, hold, scene.random.pick([spend, hold]))],
    { endings: [[SPENT], [{ type: "HOLD", point: -60, held: 60 }]] },
    checkouts([spend, hold], ["yes", "too_few_points"], ["too_few_points", "yes"]),
  );
}

/** Points are reserved over HTTP at plug-in, and captured through a queue. */
export function paidCharge(shared: Scene): Story {
  const scene = asNewUser(shared);
  const hold = { ...spendOf(scene, "hold", "HOLD", 500), upTo: true };
  const capture = { ...spendOf(scene, "capture", "CAPTURE"), refReqId: hold.reqId };
  const ending = [
    { type: "HOLD", point: -100, held: 100 },
    { type: "CAPTURE", point: 40, held: -100 },
  ];
  return withCredit(
    scene,
    [posts(hold), inAnyOrder(scene, capture)],
    { endings: [ending], applies: [hold, capture] },
    checkouts([hold], ["yes"]),
  );
}

/** A checkout that met the freeze stays refused after it, and a new one goes ahead. */
export function frozenForAWhile(shared: Scene): Story {
  const scene = asNewUser(shared);
  const [freeze, unfreeze] = [
    statusOf(scene, "freeze", "FREEZE", 1),
    statusOf(scene, "unfreeze", "UNFREEZE", 0),
  ];
  const [during, after] = [spendOf(scene, "during"), spendOf(scene, "after")];
  return withCredit(
    scene,
    [posts(freeze), posts(during), posts(unfreeze), posts(during, after)],
    { endings: [[FROZEN, UNFROZEN, SPENT]], applies: [freeze, unfreeze, after] },
    checkouts([during, after], ["frozen", "yes"]),
  );
}

/** Earns go on, and a spend from a queue goes to on-call. */
export function frozenForGood(shared: Scene): Story {
  const scene = asNewUser(shared);
  const freeze = statusOf(scene, "freeze", "FREEZE", 0);
  const [earn, spend] = [add(scene, 5, "more").event, spendOf(scene, "deduct")];
  return withCredit(
    scene,
    [posts(freeze), inAnyOrder(scene, earn, spend)],
    { endings: [[FROZEN, { type: "ADD", point: 5 }]], applies: [freeze, earn], frozen: true },
    { kind: "set aside", reason: "refused", bytes: Buffer.from(JSON.stringify(spend)) },
  );
}

/** The one that happened later stands, and at equal times the FREEZE. A checkout races them. */
export function freezesInAnyOrder(shared: Scene): Story {
  const scene = asNewUser(shared);
  const unfrozenAgo = scene.random.between(0, 2);
  const applies = [
    statusOf(scene, "freeze", "FREEZE", 1),
    statusOf(scene, "unfreeze", "UNFREEZE", unfrozenAgo),
  ];
  const spend = spendOf(scene, "deduct");
  const endings = [
    [FROZEN, UNFROZEN],
    [FROZEN, UNFROZEN, SPENT],
  ];
  return withCredit(
    scene,
    [[...inAnyOrder(scene, ...applies), { kind: "post", event: spend, afterMs: atOnceOrLater(scene) }]],
    { endings, applies, frozen: unfrozenAgo >= 1 },
    checkouts([spend], ["yes"], ["frozen"]),
  );
}
