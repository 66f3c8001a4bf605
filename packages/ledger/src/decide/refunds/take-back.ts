// Undoing an earn. Its refunds are worked out afresh in the order in which they happened, whichever came first.
import type { UserEvent } from "@points-ledger/events";
import { type Declined, declined } from "../cause.js";
import type { Claim, Entry, Part, Refunded } from "../facts.js";
import { countRefund } from "../tallies.js";
import type { Turn } from "../turn.js";
import { maturedSince } from "../withheld/moves.js";
import { takePending } from "../withheld/pending.js";
import { dueOf, shareOut } from "./dues.js";
import { sharesOf, total } from "./kept.js";
import { inTimeOrder, settle } from "./settle.js";
import type { Undone } from "./undo.js";

/** Each refund of an earn rewrites the claims of all the others. */
const MOST_REFUNDS_PER_EARN = 1_000;

export function takeBack(
  turn: Turn<UserEvent>,
  earn: Entry,
  before: Refunded,
  after: Refunded,
  { amount, point, all }: Part,
  time: number,
): Undone | Declined {
  const { set, account } = turn;
  const { userId, seq } = earn;
  const stored = set.takeBackOf(earn) ?? {
    userId,
    seq,
    lastSeq: 0,
    unclaimed: unclaimedOf(before),
    claims: [],
  };
  if (stored.claims.length >= MOST_REFUNDS_PER_EARN && !all)
    return declined("refused", {
      kind: "too_many_refunds",
      reqId: earn.reqId as string,
      limit: MOST_REFUNDS_PER_EARN,
    });
  if (stored.claims.some((claim) => claim.part.all && claim.time <= time)) return { point: 0, detail: {} };

  const part = { amount, point, all };
  const lastSeq = account.seq + 1;
  const version = earn.detail?.rulesVersion;
  const rules = version === undefined ? undefined : set.rules(version);
  const withThisOne = (others: Claim[]): { claims: Claim[]; excess?: Declined } => {
    // Pending points that have matured since it happened are no more its to take than any later credit.
    const spare = account.lasting - maturedSince(set, account, time);
    const claim: Claim = { seq: lastSeq, time, part, due: [], own: [], others: [], lasting: 0, spare };
    return shareOut(earn, stored, [...others, claim].sort(inTimeOrder), rules, turn.circumstances.calendar);
  };
  const { claims: draft, excess } = withThisOne(stored.claims);
  if (excess) return excess;
  const { byShare, written: pending = 0 } = earn.pending
    ? takeWhatIsPending(turn, earn, stored.claims, draft, time)
    : {};
  // Taking points that have matured may have moved the earlier claims.
  const claims = byShare ? allot(withThisOne(set.takeBackOf(earn)?.claims ?? []).claims, byShare) : draft;

  const shares = sharesOf(earn).map(({ rule, expiresAt }, index) => ({
    rule,
    expiresAt,
    points: dueOf(claims, index) - dueOf(stored.claims, index),
  }));
  countRefund(turn, earn, shares, before, after);

  const expiredLots = account.lotsOf(seq).filter((lot) => lot.expiresAt <= time);
  const unused = new Map(expiredLots.map((lot) => [lot, lot.unused]));
  set.putTakeBack({ ...stored, lastSeq, claims });
  settle(set, account, time, {
    changed: [seq],
    matured: { points: maturedSince(set, account, time), since: "refund" },
  });

  // What had expired before the refund happened is not taken a second time.
  const due = total(shares.map(({ points }) => points));
  let expired = 0;
  for (const share of shares) {
    const lot = expiredLots.find(({ expiresAt }) => expiresAt === share.expiresAt);
    const waived = lot
      ? Math.min((unused.get(lot) as number) - lot.unused, share.points, due - pending - expired)
      : 0;
    if (!lot || waived <= 0) continue;
    account.waive(lot, waived);
    unused.set(lot, (unused.get(lot) as number) - waived);
    share.points -= waived;
    expired += waived;
  }
  const taken = shares.flatMap(({ rule, points }): [string, number][] =>
    rule && points ? [[rule, points]] : [],
  );
  return {
    point: expired + pending - due,
    pending: 0 - pending,
    detail: { expired: expired || undefined, taken: taken.length > 0 ? taken : undefined },
  };
}

/**
 * Claims from before an award was usable take it while it is pending. Returns how much of each share they have now
 * taken so, and by how much the pending points go down.
 */
function takeWhatIsPending(
  turn: Turn<UserEvent>,
  earn: Entry,
  before: Claim[],
  claims: Claim[],
  time: number,
): { byShare: number[]; written: number } {
  let written = 0;
  const byShare = sharesOf(earn).map((share, index) => {
    const had = total(before.map(({ pending }) => pending?.[index] ?? 0));
    const wanted = dueOf(
      claims.filter((claim) => claim.time < (share.usableAt ?? 0)),
      index,
    );
    const more = takePending(turn, earn, share, wanted - had, time);
    written += more.written;
    return had + more.taken;
  });
  return { byShare, written };
}

/** What was taken while pending counts for the earliest claims. */
function allot(claims: Claim[], byShare: number[]): Claim[] {
  const left = [...byShare];
  return claims.map((claim) => ({
    ...claim,
    pending: claim.due.map(([, due], index) => {
      const points = Math.min(left[index] as number, due);
      left[index] = (left[index] as number) - points;
      return points;
    }),
  }));
}

function unclaimedOf({ amount, points }: Refunded): Refunded | null {
  return amount === "0" && points === 0 ? null : { amount, points };
}
