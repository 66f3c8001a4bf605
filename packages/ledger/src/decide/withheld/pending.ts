// An earn's points under `usableAfter`. Their lot is made with the earn, and stays empty until they mature.
import type { UserEvent } from "@points-ledger/events";
import { pointsIn } from "../account.js";
import type { Draw, Entry } from "../facts.js";
import type { Share } from "../refunds/kept.js";
import type { Turn } from "../turn.js";
import { lastingIn, type Points, takeAgain } from "./moves.js";

const NONE: Points = { points: 0, draws: [] };

/** For a share of the next entry that has just been added to the account. */
export function makePending(
  { set, account, event }: Turn<UserEvent>,
  { points, expiresAt }: Share,
  until: number,
): void {
  const { userId, reqId, orderNo = null } = event;
  const seq = account.seq + 1;
  if (expiresAt === undefined) account.lasting -= points;
  else account.draw(points, [account.lot(seq, expiresAt)]);
  const row = set.withheldOf(account, seq).find((other) => other.until === until);
  const all = plus(row ?? NONE, seq, expiresAt, points);
  set.putWithheld(account, {
    userId,
    seq,
    reqId,
    orderNo,
    kind: "pending",
    until,
    points: all.points,
    draws: all.draws,
    lapsed: false,
  });
}

/**
 * Takes up to `points` of one share of an earn for good, as far as they are pending. `written` of them are still
 * pending by the entries too: the others have matured since the refund happened.
 */
export function takePending(
  { set, account }: Turn<UserEvent>,
  { seq }: Entry,
  { expiresAt, usableAt }: Share,
  points: number,
  time: number,
): { taken: number; written: number } {
  const row = set.withheldOf(account, seq).find(({ until }) => until === usableAt);
  const wanted = row ? Math.min(points, pointsOf(row, expiresAt)) : 0;
  if (!row || wanted <= 0) return { taken: 0, written: 0 };
  const some = plus(NONE, seq, expiresAt, wanted);
  const taken = row.lapsed ? takeAgain(set, account, row, some, time).points : wanted;
  set.putWithheld(account, { ...row, ...plus(row, seq, expiresAt, -taken) });
  return { taken, written: row.lapsed ? 0 : taken };
}

function pointsOf(some: Points, expiresAt: number | undefined): number {
  return expiresAt === undefined
    ? lastingIn(some)
    : pointsIn(some.draws.filter((draw) => draw[1] === expiresAt));
}

function plus(before: Points, seq: number, expiresAt: number | undefined, points: number): Points {
  if (expiresAt === undefined) return { points: before.points + points, draws: before.draws };
  const draw: Draw = [seq, expiresAt, pointsOf(before, expiresAt) + points];
  return {
    points: before.points + points,
    draws: [...before.draws.filter((other) => other[1] !== expiresAt), draw],
  };
}
