// A refund by order number with `all: true` undoes whatever of that order happened before it, whenever that arrives.
import type { EventOf, UserEvent } from "@points-ledger/events";
import type { Entry } from "../facts.js";
import { enterRelease } from "../holds.js";
import type { Reading } from "../needs.js";
import type { Outcome } from "../posting.js";
import { applied, record, sentAtOf, type Turn } from "../turn.js";
import { refundedBy } from "./kept.js";
import { covers, happenedBefore, undoneAs, type WholeOrder } from "./targets.js";
import { type Undone, undo } from "./undo.js";

/** Each target gets an entry of its own. The first is under the refund's reqId, and speaks for them all. */
export function* undoWholeOrder(turn: Turn<EventOf<"REFUND">>, order: WholeOrder): Reading<Outcome> {
  const { set, account, time } = turn;
  const { entries, holds, voided } = order;
  if (time > (account.marks?.orderRefundedAt ?? 0)) account.mark({ orderRefundedAt: time });
  const standing: Entry[] = [];
  for (const entry of entries)
    if (refundedBy(yield* set.followersOf(account, entry))?.allAt === undefined) standing.push(entry);
  // Spends first, so that the account does not pass through a debt.
  const isSpend = (entry: Entry): number => Number(undoneAs(entry.type) === "spend");
  const [first = entries[0], ...further] = standing.sort((a, b) => isSpend(b) - isSpend(a));

  const { point, pending, detail }: Undone = first
    ? yield* undoAll(turn, first, time)
    : {
        point: 0,
        detail: holds[0] ? { of: holds[0].reqId as string } : { of: voided?.reqId, voided: voided?.because },
      };
  const refund = record(turn, point, detail, { refSeq: first?.seq, pending });
  // The entry holds this very object, and is not saved before the batch ends.
  detail.wholeOrder = point;
  for (const target of [...holds, ...further]) detail.wholeOrder += yield* undoUnder(turn, refund, target);
  return applied({ point: detail.wholeOrder });
}

/** The account's mark rules this out for nearly every event, with no look-up. */
export function mayFollowItsRefund(turn: Turn<UserEvent>): boolean {
  const refundedAt = turn.account.marks?.orderRefundedAt;
  return (
    refundedAt !== undefined &&
    turn.account.status !== "closed" &&
    turn.orderNo !== undefined &&
    undoneAs(coveredAs(turn.event.type)) !== null &&
    happenedBefore(sentAtOf(turn), refundedAt)
  );
}

/** For an earn, a spend or a hold that has just been applied. */
export function* undoIfOrderWasRefunded(turn: Turn<UserEvent>): Reading<void> {
  const { event, set, account } = turn;
  const { entries } = yield* set.order(account, turn.orderNo as string);
  const [refund] = entries
    .filter(
      ({ detail, eventTime }) =>
        detail?.wholeOrder !== undefined && happenedBefore(sentAtOf(turn), eventTime),
    )
    .filter(({ terms }) => covers(JSON.parse(terms), coveredAs(event.type)))
    .sort((a, b) => a.eventTime - b.eventTime);
  if (refund) yield* undoUnder(turn, refund, set.entry(event.reqId) as Entry);
}

/** A refund that would undo a hold's capture releases the hold. */
function coveredAs(type: string): string {
  return type === "HOLD" ? "CAPTURE" : type;
}

/** Writes a further entry of the refund's, and gives its points. */
function* undoUnder(turn: Turn<UserEvent>, refund: Entry, target: Entry): Reading<number> {
  const { account, circumstances } = turn;
  const { terms, orderNo, actor, eventTime } = refund;
  const partOf = refund.reqId as string;
  if (target.type === "HOLD")
    return yield* enterRelease(account, target, { eventTime, actor, detail: { partOf } }, circumstances.now);
  const own = { reqId: null, eventTime, orderNo, actor, refSeq: target.seq };
  const { point, pending, detail } = yield* undoAll(turn, target, eventTime);
  account.enter(
    { ...own, type: "REFUND", terms, point, pending, detail: { ...detail, partOf } },
    circumstances.now,
  );
  return point;
}

/** Whatever is left always fits. */
function undoAll(turn: Turn<UserEvent>, target: Entry, time: number): Reading<Undone> {
  return undo(turn, target, { all: true }, time) as Reading<Undone>;
}
