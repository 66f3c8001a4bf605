// A user's balance in an older system. It has one key for the whole user, so that an export which is made again,
// with other dates or in another zone, is a conflict and not a second credit.
import { debitOf } from "@points-ledger/balance";
import { credit } from "./credit.js";
import type { Reading } from "./needs.js";
import type { Outcome } from "./posting.js";
import { otherMeaning } from "./repeats.js";
import type { WorkingSet } from "./working-set.js";

export interface Opening {
  userId: string;
  /** The points that never expire, or a debt. Absent if all have a date. */
  lasting?: number;
  /** Soonest first, and each time once. */
  dated: [expiresAt: number, points: number][];
}

export function openingKeyOf({ userId }: Pick<Opening, "userId">): string {
  return `IMPORT:${userId}`;
}

export function totalOf({ lasting = 0, dated }: Opening): number {
  return dated.reduce((sum, [, points]) => sum + points, lasting);
}

/** Stored, and compared as text. */
export function termsOf(opening: Opening): string {
  return JSON.stringify({
    balance: totalOf(opening),
    dated: opening.dated.length > 0 ? opening.dated : undefined,
  });
}

/** One entry for each date. The first has the key, and its terms speak for them all. */
export function* open(set: WorkingSet, opening: Opening, now: number, actor?: string): Reading<Outcome> {
  const { userId, lasting, dated } = opening;
  const account = set.account(userId);
  const [businessKey, terms, total] = [openingKeyOf(opening), termsOf(opening), totalOf(opening)];
  const first = set.entryOfBusinessKey(businessKey);
  if (first && first.terms !== terms) return otherMeaning("businessKey", businessKey, first);
  if (first)
    return {
      outcome: "duplicate",
      firstReqId: first.reqId ?? businessKey,
      point: total,
      balance: account.balance,
    };

  if (account.marks?.erased) return { outcome: "duplicate", firstReqId: businessKey, point: 0, balance: 0 };
  const afterClosing = account.status === "closed" || undefined;
  const given: [number | undefined, number][] =
    lasting === undefined ? dated : [[undefined, lasting], ...dated];
  const parts: typeof given = afterClosing ? [[undefined, 0]] : given;
  for (const [index, [expiresAt, point]] of parts.entries()) {
    if (point < 0) yield* account.points.move([debitOf(now, -point)]);
    else yield* credit(account, now, [{ points: point, expiresAt }]);
    const entry = account.enter(
      {
        type: "IMPORT",
        actor,
        // Not a random one: an import goes user by user, and so fills the index in order.
        reqId: `${businessKey}:${index + 1}`,
        terms: index === 0 ? terms : "{}",
        point,
        eventTime: now,
        businessKey: index === 0 ? businessKey : undefined,
        detail: expiresAt === undefined ? afterClosing && { afterClosing } : { expiresAt },
      },
      now,
    );
    set.indexEntry(entry);
  }
  return { outcome: "applied", point: afterClosing ? 0 : total, balance: account.balance };
}
