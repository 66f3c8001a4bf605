// What happens to withheld points when their time comes: a hold is released, and pending points mature.
import type { UserEvent } from "@points-ledger/events";
import type { Account } from "../account.js";
import { MOST_WITHHELD } from "../needs.js";
import type { Reaches } from "../reach.js";
import { enter, expireOverdue, type Turn } from "../turn.js";
import type { Planning } from "../types/index.js";
import type { WorkingSet } from "../working-set.js";
import { free, needsOfMoving } from "./moves.js";

export function* needsOfDeadlines(
  set: WorkingSet,
  account: Account,
  reaches: Reaches,
  now: number,
): Planning {
  set.needs.ask("withheldDue", account.userId);
  reaches.noteCredit(account);
  yield;
  const due = set.withheldDue(account, now);
  if (due.length >= MOST_WITHHELD) set.stillExpiring.add(account.userId);
  if (due.length > 0) yield* needsOfMoving(set, account, reaches, due, now);
}

export function* needsOfLateEvent(
  { set, account }: Turn<UserEvent>,
  reaches: Reaches,
  time: number,
): Planning {
  if ((account.marks?.lapsedUntil ?? 0) <= time) return;
  set.needs.ask("lapsedSince", { userId: account.userId, from: time });
  yield;
  const lapsed = set.lapsedSince(account, time);
  // The event cannot have those points, and take-backs that have drawn on them must find others.
  for (const { points } of lapsed) reaches.widen(account, points, time);
  if (lapsed.length > 0) yield* needsOfMoving(set, account, reaches, lapsed, time);
}

/** Writes the entries that the passing of time calls for. */
export function catchUp(set: WorkingSet, account: Account, now: number): void {
  expireOverdue(set, account, now);
  if (!account.marks?.withheld) return;
  for (const row of set.withheldDue(account, now)) {
    const { kind, points, until, reqId, orderNo, seq } = row;
    set.putWithheld(account, { ...row, lapsed: true });
    if (points === 0) continue;
    free(set, account, row, row, until);
    const common = { reqId: null, terms: "{}", point: points, eventTime: until, orderNo };
    enter(
      set,
      account,
      now,
      kind === "held"
        ? { ...common, type: "RELEASE", held: -points, refSeq: seq, detail: { of: reqId, lapsed: true } }
        : { ...common, type: "MATURE", pending: -points, detail: { of: reqId } },
    );
  }
}
