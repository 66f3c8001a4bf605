// A line of an older system's history. Its points are in the opening balance, so it is an IMPORT entry for 0.
import type { StatementTitle } from "@points-ledger/events";
import type { Outcome } from "./posting.js";
import type { WorkingSet } from "./working-set.js";

export interface HistoryLine {
  /** The entry's reqId, which is the same whenever the line is imported. */
  key: string;
  /** Of the user's lines in the file that have its reqId. */
  isFirst: boolean;
  userId: string;
  /** Signed. */
  points: number;
  time: number;
  /** The older system's, which it may have applied more than once. */
  reqId?: string;
  orderNo?: string;
  note?: string;
  statementTitle?: StatementTitle;
}

export function recordHistory(set: WorkingSet, line: HistoryLine, now: number, actor?: string): Outcome {
  const { key, isFirst, userId, points, time, reqId, orderNo, note, statementTitle } = line;
  const account = set.account(userId);
  // Nothing may be stored of an erased user.
  if (set.entry(key) || account.marks?.erased) return { outcome: "duplicate", firstReqId: key };
  // The statement has it already, as a paid order or as an event that the ledger applied.
  if (reqId !== undefined && isFirst && set.entry(reqId)?.userId === userId)
    return { outcome: "duplicate", firstReqId: reqId };
  const detail = { imported: points, of: reqId, statementTitle };
  const eventTime = Math.min(time, now);
  account.enter(
    { type: "IMPORT", reqId: key, terms: "{}", point: 0, eventTime, orderNo, note, actor, detail },
    now,
  );
  return { outcome: "applied" };
}
