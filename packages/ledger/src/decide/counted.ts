// What counts in an account, read from its entries alone. `verify` and the upgrade start from this.
import { type Credit, type Debit, NEVER, usableFrom } from "@points-ledger/balance";
import type { Calendar, Rules } from "@points-ledger/rules";
import { keptOf } from "../older/refunds.js";
import { asCorrected } from "./corrected.js";
import { isEarning, stands, tallyNameOf } from "./counting.js";
import { sharesOf } from "./credit.js";
import type { Entry } from "./facts.js";
import { refundedBy, stillSpent } from "./refunds/kept.js";
import { undoneAs } from "./refunds/targets.js";
import { standingName } from "./tallies.js";

export interface Counted {
  credits: (Credit & { seq: number })[];
  debits: (Debit & { seq: number })[];
  /** The totals that `Tallies` should have. */
  tallies: Map<string, number>;
}

/** `entries` are all of one user's, in order. `versions` has the rules of each earn that has been refunded. */
export function countedIn(
  entries: Entry[],
  versions: Map<number | undefined, Rules>,
  calendar: Calendar,
  carriedOver: Credit[] = [],
): Counted {
  const counted: Counted = {
    credits: carriedOver.map((credit) => ({ ...credit, seq: 0 })),
    debits: [],
    tallies: new Map(),
  };
  const tally = (name: string, count: number): unknown =>
    counted.tallies.set(name, (counted.tallies.get(name) ?? 0) + count);
  const followers = new Map<number | null | undefined, Entry[]>();
  for (const entry of entries)
    if (entry.refSeq)
      (followers.get(entry.refSeq) ?? followers.set(entry.refSeq, []).get(entry.refSeq))?.push(entry);
  const followersOf = ({ seq }: Entry): Entry[] => followers.get(seq) ?? [];
  const spentBy = (spend: Entry): number => stillSpent(spend, refundedBy(followersOf(spend)));

  for (const entry of entries) {
    const { seq, type, point, eventTime: time, detail } = entry;
    const isByHand = type === "ADJUST" || type === "IMPORT";
    if (detail?.afterClosing) continue;
    if (type === "CLOSE") {
      counted.credits = counted.credits.filter(({ usableAt }) => usableAt <= time);
      if (point > 0) counted.credits.push({ seq, points: point, usableAt: time, expiresAt: NEVER });
      else counted.debits.push({ seq, time, points: 0 - point });
    } else if (type === "DEDUCT") counted.debits.push({ seq, time, points: spentBy(entry) });
    else if (isByHand && point < 0) counted.debits.push({ seq, time, points: -point });
    else if (type === "HOLD") {
      const ends = followersOf(entry);
      const capture = ends.find((end) => end.type === "CAPTURE");
      if (capture) counted.debits.push({ seq, time, points: spentBy(capture) });
      else if (ends.length === 0)
        counted.debits.push({ seq, time, points: -point, heldUntil: detail?.releaseAt });
    } else if (isByHand || undoneAs(type) === "earn" || undoneAs(type) === "order") {
      const [earn, refunds] = asCorrected(entry, followersOf(entry));
      const kept = keptOf(earn, refunds, versions.get(detail?.rulesVersion), calendar);
      for (const [index, share] of sharesOf(earn).entries()) {
        const { expiresAt = NEVER, usableAt } = share;
        const points = (kept[index] as number) - (detail?.imported ?? 0);
        counted.credits.push({ seq, points, expiresAt, usableAt: usableFrom(time, usableAt) });
        const name = tallyNameOf(entry, share);
        if (name !== undefined) tally(name, kept[index] as number);
      }
      if (isEarning(entry)) tally(standingName(type), Number(stands(earn, refundedBy(refunds))));
    }
  }
  return counted;
}
