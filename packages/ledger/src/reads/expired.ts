// Whose points expired. The rule does not tell apart points of one date, so those earned first count as spent first.

import { END, type Points, pointsIn } from "@points-ledger/balance";
import type { Database } from "@points-ledger/postgres";
import { asCorrected } from "../decide/corrected.js";
import { type Share, sharesOf } from "../decide/credit.js";
import type { Entry } from "../decide/facts.js";
import { ofUser, type Reading } from "../decide/needs.js";
import { lookAt } from "./look.js";

/** A tenth of a second. An expiry whose earns lie further back names none. */
const MOST_STEPS = 50_000;

/** What refunds did not take back because it had expired. To the rule those points never were, but their EXPIRE entry stands. */
const SPARED = `SELECT ref_seq AS seq, sum((detail ->> 'expired')::bigint)::bigint AS points FROM points_change_record
  WHERE user_id = $1 AND ref_seq IS NOT NULL AND detail ? 'expired' GROUP BY 1 ORDER BY 1 DESC LIMIT 200`;

export interface ExpiredPart {
  earn: Entry;
  expiresAt: number;
  /** What the earn gave with this date. */
  points: number;
  expired: number;
}

interface Search {
  /** For each date. */
  most: number;
  /** The `seq` of the only earns that are wanted. */
  among?: Set<number>;
}

type Leftover = [seq: number, expiresAt: number, points: number];

/** For those of these dates that have passed by `now`: the earns whose points were left, in their order. */
export async function expiredParts(
  db: Database,
  userId: string,
  now: number,
  dates: number[],
  search: Search,
): Promise<ExpiredPart[]> {
  const all = await db.query<{ seq: number; points: number }>(SPARED, [userId]);
  const spared = all.filter(({ seq }) => search.among?.has(seq) ?? true);
  const [parts = []] = await lookAt(db, [userId], now, function* (account, set) {
    // What an upgrade carried over belongs to no entry.
    const found = (yield* leftovers(account.points, dates, search)).filter(
      ([seq]) => seq <= account.stored.seq,
    );
    for (const seq of [...found.map(([seq]) => seq), ...spared.map(({ seq }) => seq)])
      for (const kind of ["entry", "followers"] as const) set.needs.ask(kind, { userId, seq });
    function* sharesAt(seq: number): Reading<Share[]> {
      const earn = yield* set.entryAt(account, seq);
      return sharesOf(asCorrected(earn, yield* set.followersOf(account, earn))[0]);
    }
    for (let { seq, points } of spared) {
      const shares = yield* sharesAt(seq);
      for (const share of shares.toSorted((a, b) => (a.expiresAt ?? now) - (b.expiresAt ?? now))) {
        const some = Math.min(points, share.points);
        if (some > 0 && dates.includes(share.expiresAt as number))
          found.push([seq, share.expiresAt as number, some]);
        points -= some;
      }
    }

    const parts = new Map<string, ExpiredPart>();
    for (const [seq, expiresAt, expired] of found.sort((a, b) => a[0] - b[0])) {
      const earn = yield* set.entryAt(account, seq);
      const points = pointsIn((yield* sharesAt(seq)).filter((share) => share.expiresAt === expiresAt));
      const name = ofUser(String(seq), expiresAt);
      parts.set(name, { earn, expiresAt, points, expired: expired + (parts.get(name)?.expired ?? 0) });
    }
    return [...parts.values()];
  });
  return parts;
}

/** Walks the journal back until each date's latest credits account for what was left on it. */
function* leftovers(
  { journal, expiries, asOf }: Points,
  dates: number[],
  { most, among }: Search,
): Reading<Leftover[]> {
  const unexplained = new Map<number, { points: number; earns: number }>();
  for (const date of dates) {
    const expiry = date <= asOf ? yield* expiries.get([date]) : undefined;
    if (expiry) unexplained.set(date, { points: expiry[1], earns: 0 });
  }
  const found: Leftover[] = [];
  let place = END;
  for (let steps = 0; unexplained.size > 0 && steps < MOST_STEPS; steps++) {
    const step = yield* journal.before(place);
    if (!step) break;
    place = step;
    const [, expiresAt, seq, points] = step;
    const rest = points > 0 && unexplained.get(expiresAt);
    if (!rest) continue;
    const left = Math.min(points, rest.points);
    rest.points -= left;
    if (among?.has(seq) ?? true) {
      found.push([seq, expiresAt, left]);
      rest.earns++;
    }
    if (rest.points === 0 || rest.earns === most) unexplained.delete(expiresAt);
  }
  return found;
}
