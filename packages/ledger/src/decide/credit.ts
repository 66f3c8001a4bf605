// What an ADD and an earn by the rules have in common.
import type { UserEvent } from "@points-ledger/events";
import type { Reaches } from "./reach.js";
import type { Share } from "./refunds/kept.js";
import { needsOfSettling, settle } from "./refunds/settle.js";
import type { Turn } from "./turn.js";
import type { Planning } from "./types/index.js";
import { maturedSince } from "./withheld/moves.js";
import { makePending } from "./withheld/pending.js";

export function needsOfCredit(
  { set, account, time, circumstances }: Turn<UserEvent>,
  reaches: Reaches,
): Planning | undefined {
  // A late earn's pending points may mature at once.
  const mayMature = account.marks?.takeBacks && circumstances.rules.rules.some((rule) => rule.usableAfter);
  return account.balance < 0 || mayMature ? needsOfSettling(set, account, reaches, time) : undefined;
}

/** Adds the points of the event's entry to its account, where a debt is repaid first. Returns how many are pending. */
export function credit(turn: Turn<UserEvent>, shares: Share[]): number {
  const { set, account, time } = turn;
  let pending = 0;
  for (const share of shares) {
    const { points, expiresAt, usableAt = 0 } = share;
    const isPending = usableAt > time && points > 0;
    account.earn(
      points,
      expiresAt,
      expiresAt === undefined ? null : isPending ? usableAt : earnedAtOf(turn, expiresAt),
    );
    if (isPending) {
      makePending(turn, share, usableAt);
      pending += points;
    }
  }
  if (shares.some(({ points, expiresAt }) => points > 0 && expiresAt !== undefined)) {
    // The take-backs that made a debt must remember that these points paid for them, or will once they mature.
    const points = maturedSince(set, account, time);
    if (account.lasting < points) settle(set, account, time, { matured: { points, since: "credit" } });
  }
  return pending;
}

function earnedAtOf({ time, isTimed, posting }: Turn<UserEvent>, expiresAt: number): number | null {
  if (expiresAt <= time || (!isTimed && posting.via !== "http")) return null;
  // Many senders tell the time in whole seconds, and their debit must not seem to come before its credit.
  return time - (time % 1000);
}
