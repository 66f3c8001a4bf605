import type { EventOf } from "@points-ledger/events";
import { type Cause, declined } from "../cause.js";
import { awaitedReqId, noteWait } from "../early.js";
import type { Entry } from "../facts.js";
import { askAheadOfEnding, findHold, orderOfHold, release } from "../holds.js";
import type { Reading } from "../needs.js";
import type { Outcome } from "../posting.js";
import { iso } from "../remarks.js";
import { schedule } from "../tasks.js";
import { applied, record, type Turn } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

type Capture = EventOf<"CAPTURE">;

export const CAPTURE: Behaviour<Capture> = {
  names: (event, needs) => needs.ask("reqId", event.refReqId),
  orderOf: orderOfHold,

  askAhead(turn) {
    const { event, set, account, circumstances } = turn;
    askAheadOfEnding(turn);
    set.askWaitingFor(awaitedReqId(event.refReqId), account);
    // After an outage, captures come in numbers for holds that have lapsed meanwhile.
    const hold = set.entry(event.refReqId);
    if (hold && (hold.detail?.releaseAt ?? Infinity) <= circumstances.now)
      set.needs.ask("followers", { userId: hold.userId, seq: hold.seq });
  },

  *decide(turn) {
    return yield* noteWait(turn, awaitedReqId(turn.event.refReqId), yield* decide(turn));
  },

  explain: ({ terms, point, held, detail }) => [
    {
      kind: "captured",
      refReqId: detail?.of ?? "",
      points: JSON.parse(terms).point,
      freed: held ? point : undefined,
    },
  ],
};

function* decide(turn: Turn<Capture>): Reading<Outcome> {
  const { userId, refReqId: reqId } = turn.event;
  const found = yield* findHold(turn);
  switch (found.kind) {
    case "none":
      return declined("waiting", { kind: "no_hold", userId, reqId });
    case "other":
      return declined("refused", { kind: "not_a_hold", userId, reqId });
    case "voided":
      return declined("refused", { kind: "hold_voided", reqId, because: found.because });
    case "scheduled":
      return schedule(turn, found.deliverAt + 1);
    case "hold": {
      const obstacle = yield* obstacleTo(turn, found.entry);
      return obstacle ? declined("refused", obstacle) : yield* capture(turn, found.entry);
    }
  }
}

/** A capture counts if it happened while its hold was open, whenever it arrives. */
function* obstacleTo(
  { event, set, account, time, isTimed }: Turn<Capture>,
  hold: Entry,
): Reading<Cause | undefined> {
  const { refReqId: reqId, point } = event;
  const { releaseAt } = hold.detail ?? {};
  const ends = (yield* account.heldBy(hold)) > 0 ? [] : yield* set.followersOf(account, hold);
  const cameFirst = ({ type, eventTime }: Entry): boolean =>
    type === "CAPTURE" || (eventTime < (releaseAt as number) && (!isTimed || eventTime < time));
  if (releaseAt === undefined || ends.some(cameFirst)) return { kind: "hold_ended", reqId };
  if (time >= releaseAt) return { kind: "hold_lapsed", reqId, time: iso(releaseAt) as string };
  const held = hold.held ?? 0;
  return point > held ? { kind: "more_than_held", reqId, points: point, held } : undefined;
}

/** The charge has been delivered. So if the hold's points have been freed and spent meanwhile, it leaves a debt. */
function* capture(turn: Turn<Capture>, hold: Entry): Reading<Outcome> {
  const { event, account } = turn;
  const held = yield* release(account, hold, event.point);
  const { stationId, statementTitle, reportCategory } = hold.detail ?? {};
  const detail = {
    of: event.refReqId,
    stationId: event.stationId ?? stationId,
    statementTitle,
    reportCategory,
  };
  return applied(record(turn, held - event.point, detail, { refSeq: hold.seq, held: 0 - held }));
}
