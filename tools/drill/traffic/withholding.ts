// Holds and pending points. Each story has a user of its own, and lists the entries that each order leaves.
import type { Line } from "../checker/expectation.js";
import { HOUR_MS } from "./calendar.js";
import { add } from "./earning.js";
import { accountStory, asNewUser, eventOf, type Scene, type Story } from "./story.js";

const CREDIT: Line = { type: "ADD", point: 100 };
const HELD: Line = { type: "HOLD", point: -60, held: 60 };
const FREED: Line = { type: "RELEASE", point: 60, held: -60 };

function holding(shared: Scene, fields: object = {}) {
  const scene = asNewUser(shared);
  const { userId } = scene;
  const hold = eventOf(scene, "hold", { type: "HOLD", userId, orderNo: scene.id, point: 60, ...fields });
  const spent = scene.random.between(1, 60);
  return {
    scene,
    credit: add(scene, 100).event,
    hold,
    release: eventOf(scene, "release", { type: "RELEASE", userId, refReqId: hold.reqId }),
    capture: eventOf(scene, "capture", { type: "CAPTURE", userId, refReqId: hold.reqId, point: spent }),
    spent,
    captured: { type: "CAPTURE", point: 60 - spent, held: -60 },
  };
}

const soon = ({ now, random }: Scene): number => now + random.between(500, 4_000);

export function holdAndCapture(shared: Scene): Story {
  const { scene, credit, hold, capture, spent, captured } = holding(shared);
  if (scene.random.percent(70))
    return accountStory(scene, [credit, hold, capture], [[CREDIT, HELD, captured]]);
  const undo = eventOf(scene, "refund", {
    type: "REFUND",
    userId: scene.userId,
    refReqId: capture.reqId,
    all: true,
  });
  return accountStory(
    scene,
    [credit, hold, capture, undo],
    [[CREDIT, HELD, captured, { type: "REFUND", point: spent }]],
  );
}

export function holdAndRelease(shared: Scene): Story {
  const { scene, credit, hold, release } = holding(shared);
  const voided = [CREDIT, { type: "RELEASE", point: 0 }, { type: "HOLD", point: 0 }];
  return accountStory(scene, [credit, hold, release], [[CREDIT, HELD, FREED], voided]);
}

/** It stays open, so that the report has held points to count. */
export function holdWhatThereIs(shared: Scene): Story {
  const { scene, credit, hold } = holding(shared, { point: 500, upTo: true });
  return accountStory(
    scene,
    [credit, hold],
    [
      [CREDIT, { type: "HOLD", point: -100, held: 100 }],
      [CREDIT, { type: "HOLD", point: 0 }],
    ],
  );
}

/** Half have a capture, which happened before the deadline and may arrive after it. */
export function holdLapses(shared: Scene): Story {
  const releaseAt = soon(shared);
  const { scene, credit, hold, capture, spent, captured } = holding(shared, { releaseAt });
  const timed = { types: ["RELEASE"], notBefore: releaseAt };
  if (scene.random.percent(50)) return accountStory(scene, [credit, hold], [[CREDIT, HELD, FREED]], timed);
  const late = [CREDIT, HELD, FREED, { type: "CAPTURE", point: -spent }];
  return accountStory(scene, [credit, hold, capture], [[CREDIT, HELD, captured], late], timed);
}

const PENDING: Line = { type: "ACTION", point: 0, pending: 20 };

function referral(scene: Scene, occurredAt: number) {
  return eventOf(scene, "referral", { type: "ACTION", userId: scene.userId, action: "referral", occurredAt });
}

/** The action was almost an hour ago. If a fault holds it up beyond that, its points are usable at once. */
export function pointsMature(shared: Scene): Story {
  const scene = asNewUser(shared);
  const usableAt = soon(scene);
  const endings = [[PENDING, { type: "MATURE", point: 20, pending: -20 }], [{ type: "ACTION", point: 20 }]];
  const timed = { types: ["ACTION", "MATURE"], notBefore: usableAt };
  return accountStory(scene, [referral(scene, usableAt - HOUR_MS)], endings, timed);
}

export function refundPending(shared: Scene): Story {
  const scene = asNewUser(shared);
  const earn = referral(scene, scene.now);
  const undo = eventOf(scene, "refund", {
    type: "REFUND",
    userId: scene.userId,
    refReqId: earn.reqId,
    all: true,
  });
  return accountStory(scene, [earn, undo], [[PENDING, { type: "REFUND", point: 0, pending: -20 }]]);
}
