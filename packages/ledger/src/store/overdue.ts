// A user's overdue lots are written off before anything else is decided for them, and there may be any number.

import { bulk, epochMs, lateralLookup, type Sql } from "@points-ledger/postgres";
import type { Lot } from "../decide/facts.js";
import type { WorkingSet } from "../decide/working-set.js";
import { LOT } from "./lots.js";
import { byUser } from "./names.js";

/** Read for everybody, so that an ordinary account never waits behind a large one. */
const FEW = 4;
/** For all the batch's other accounts together. Writing off this many takes about a tenth of a second. */
const MOST_PER_TRANSACTION = 4_000;

const overdue = (limit: number): string =>
  `SELECT found.* FROM ${lateralLookup(`SELECT ${LOT} FROM point_lot
     WHERE user_id = given.user_id AND remaining > 0 AND expires_at <= $now ORDER BY expires_at, seq LIMIT ${limit}`)}`;

export const firstOverdueLots = bulk<string, Lot>(byUser, overdue(FEW + 1));

const manyOverdueLots = bulk<string, Lot>(
  byUser,
  `${overdue(MOST_PER_TRANSACTION)} LIMIT ${MOST_PER_TRANSACTION}`,
);

/** Accounts are taken whole where they fit, so that lots which expire together make one entry. */
export async function loadRestOfOverdue(tx: Sql, set: WorkingSet, first: Lot[], now: number): Promise<void> {
  const counts = new Map<string, number>();
  for (const { userId } of first) counts.set(userId, (counts.get(userId) ?? 0) + 1);
  const crowded = new Set([...counts].flatMap(([userId, count]) => (count > FEW ? userId : [])));
  set.add({ lots: first.filter((lot) => !crowded.has(lot.userId)) });
  if (crowded.size === 0) return;

  // The smallest first: a huge account would otherwise fill every transaction until it was done.
  const smallestFirst = [...crowded].sort((a, b) => set.account(a).seq - set.account(b).seq);
  const lots = await manyOverdueLots(tx, smallestFirst, now);
  const cutShort = lots[MOST_PER_TRANSACTION - 1]?.userId;
  const whole = lots.filter((lot) => lot.userId !== cutShort);
  set.add({ lots: whole.length > 0 ? whole : lots });
  for (const { userId } of whole) crowded.delete(userId);
  for (const userId of crowded) set.stillExpiring.add(userId);
}

export type OverdueCursor = Pick<Lot, "userId" | "expiresAt">;

/** A page of overdue lots and of withheld points whose deadline has come, the longest overdue first. */
export function overdueDeadlines(
  tx: Sql,
  now: number,
  limit: number,
  after?: OverdueCursor,
): Promise<OverdueCursor[]> {
  return tx.query(
    `SELECT user_id AS "userId", ${epochMs("time")} AS "expiresAt" FROM (
       (SELECT user_id, expires_at AS time FROM point_lot
        WHERE remaining > 0 AND expires_at <= $1 AND (expires_at, user_id) > ($2, $3) ORDER BY 2, 1 LIMIT $4)
       UNION ALL
       (SELECT user_id, until FROM point_withheld
        WHERE NOT lapsed AND until <= $1 AND (until, user_id) > ($2, $3) ORDER BY 2, 1 LIMIT $4)) AS overdue
     ORDER BY time, user_id LIMIT $4`,
    [new Date(now), new Date(after?.expiresAt ?? 0), after?.userId ?? "", limit],
  );
}
