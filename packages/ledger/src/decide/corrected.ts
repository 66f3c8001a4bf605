// A CORRECT entry follows its earn, as a refund does. It has the earn's new judgement, and what its refunds leave of that.
import { pointsIn } from "@points-ledger/balance";
import type { Judgement } from "@points-ledger/rules";
import type { Entry } from "./facts.js";

/** An entry as it would be had it been given as its latest correction says, and its followers from that one on. */
export function asCorrected<Earn extends Entry, Follower extends Pick<Entry, "detail">>(
  earn: Earn,
  followers: Follower[],
): [Earn, Follower[]] {
  const place = followers.findLastIndex(({ detail }) => detail?.corrected);
  const judgement = place < 0 ? undefined : followers[place]?.detail?.corrected;
  return judgement ? [judgedAs(earn, judgement), followers.slice(place)] : [earn, followers];
}

export function judgedAs<Earn extends Entry>(earn: Earn, judgement: Judgement): Earn {
  const pending = pointsIn(judgement.awards.filter(({ usableAt }) => usableAt !== undefined));
  return { ...earn, point: pointsIn(judgement.awards) - pending, pending, detail: judgement };
}
