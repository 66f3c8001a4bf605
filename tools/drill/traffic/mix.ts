import type { Random } from "../random.js";
import { bonus } from "./bonuses.js";
import {
  freezesInAnyOrder,
  frozenForAWhile,
  frozenForGood,
  paidCharge,
  rivalCheckouts,
} from "./checkouts.js";
import { cancelled, dueNextMonth, dueSoon } from "./delays.js";
import { conflict, earn, rolledBack, sameOrderTwice, sameReqIdTwice } from "./earning.js";
import { coveredHistory, historyWithDebts } from "./histories.js";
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
import type { Message, Scene, Story } from "./story.js";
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
/** A late event costs as much as its account has entries since. So others take over, or a long drill would get ever slower. */
const STORIES_PER_HOT_USERS = 200_000;

/** For stories whose events mean the same over HTTP as from a queue. Their parts may come both ways. */
function sometimesPosted(tell: (scene: Scene) => Story): (scene: Scene) => Story {
  return (scene) => {
    const story = tell(scene);
    if (scene.random.percent(99)) return story;
    const messages = story.messages.map(
      (message): Message =>
        message.kind === "event" && scene.random.percent(75) ? { ...message, kind: "post" } : message,
    );
    return { ...story, messages };
  };
}

const PER_THOUSAND: [(scene: Scene) => Story, number][] = [
  [sometimesPosted(earn), 490],
  [sometimesPosted(promotedCharge), 40],
  [sometimesPosted(firstCharge), 10],
  [sometimesPosted(limitedActions), 10],
  [sometimesPosted(luckyDraw), 10],
  [adjust, 10],
  [holdAndCapture, 10],
  [holdAndRelease, 10],
  [holdWhatThereIs, 10],
  [holdLapses, 10],
  [pointsMature, 10],
  [refundPending, 10],
  [refundOrder, 10],
  [sometimesPosted(sameReqIdTwice), 40],
  [sometimesPosted(sameOrderTwice), 30],
  [conflict, 10],
  [rolledBack, 10],
  [spend, 40],
  [sometimesPosted(refundWhole), 20],
  [sometimesPosted(refundPart), 20],
  [refundSpend, 10],
  [refundTooMuch, 10],
  [expire, 20],
  [sometimesPosted(dueSoon), 50],
  [dueNextMonth, 10],
  [cancelled, 20],
  [badMessage, 20],
  [foreignSpelling, 10],
  [coveredHistory, 10],
  [historyWithDebts, 4],
  [sometimesPosted(bonus), 10],
  [rivalCheckouts, 2],
  [paidCharge, 1],
  [frozenForAWhile, 1],
  [frozenForGood, 1],
  [freezesInAnyOrder, 1],
];

const DECK = PER_THOUSAND.flatMap(([story, share]) => Array.from({ length: share }, () => story));

export function nextStory(number: number, random: Random, openPeriod: number): Story {
  const hotAfter = HOT_USERS * Math.floor(number / STORIES_PER_HOT_USERS);
  const user = random.percent(10) ? hotAfter + random.between(1, HOT_USERS) : random.between(1, USERS);
  return random.pick(DECK)({
    number,
    id: `s${number}`,
    userId: `user${user}`,
    now: Date.now(),
    openPeriod,
    random,
  });
}
