import type { Random } from "../random.js";
import { cancelled, dueNextMonth, dueSoon } from "./delays.js";
import { conflict, earn, rolledBack, sameOrderTwice, sameReqIdTwice } from "./earning.js";
import { firstCharge, limitedActions, luckyDraw, promotedCharge } from "./promotions.js";
import { badMessage, foreignSpelling } from "./raw.js";
import {
  adjust,
  expire,
  refundOrder,
  refundPart,
  refundSpend,
  refundTooMuch,
  refundWhole,
  spend,
} from "./spending.js";
import type { Scene, Story } from "./story.js";
import {
  holdAndCapture,
  holdAndRelease,
  holdLapses,
  holdWhatThereIs,
  pointsMature,
  refundPending,
} from "./withholding.js";

const USERS = 20_000;
/** A tenth of the stories go to these few, so that consumers meet on their locks. */
const HOT_USERS = 10;

const PER_HUNDRED: [(scene: Scene) => Story, number][] = [
  [earn, 52],
  [promotedCharge, 4],
  [firstCharge, 1],
  [limitedActions, 1],
  [luckyDraw, 1],
  [adjust, 1],
  [holdAndCapture, 1],
  [holdAndRelease, 1],
  [holdWhatThereIs, 1],
  [holdLapses, 1],
  [pointsMature, 1],
  [refundPending, 1],
  [refundOrder, 1],
  [sameReqIdTwice, 4],
  [sameOrderTwice, 3],
  [conflict, 1],
  [rolledBack, 1],
  [spend, 4],
  [refundWhole, 2],
  [refundPart, 2],
  [refundSpend, 1],
  [refundTooMuch, 1],
  [expire, 2],
  [dueSoon, 5],
  [dueNextMonth, 1],
  [cancelled, 2],
  [badMessage, 2],
  [foreignSpelling, 1],
];

const DECK = PER_HUNDRED.flatMap(([story, share]) => Array.from({ length: share }, () => story));

export function nextStory(number: number, random: Random): Story {
  const userId = `user${random.between(1, random.percent(10) ? HOT_USERS : USERS)}`;
  return random.pick(DECK)({ number, id: `s${number}`, userId, now: Date.now(), random });
}
