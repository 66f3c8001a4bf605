// Makes earns as if they had been given other awards.
import type { Movement } from "@points-ledger/balance";
import type { Calendar, Judgement, Rules } from "@points-ledger/rules";
import { keptOf } from "../older/refunds.js";
import type { Account, Draft } from "./account.js";
import { asCorrected, judgedAs } from "./corrected.js";
import { count, stands } from "./counting.js";
import { changeCredits, type Share, sharesOf } from "./credit.js";
import type { Detail, Entry, Part, Refunded } from "./facts.js";
import type { Reading } from "./needs.js";
import type { Outcome } from "./posting.js";
import { keptByAmount, less, NOTHING, refundedBy, total } from "./refunds/kept.js";
import type { Circumstances } from "./turn.js";
import type { WorkingSet } from "./working-set.js";

export interface CorrectedEarn {
  seq: number;
  judgement: Judgement;
}

export interface CorrectionPosting {
  kind: "correction";
  userId: string;
  earns: CorrectedEarn[];
  /** Those that made the judgements. */
  rules: Rules;
  actor: string;
  note: string;
}

export interface Corrected {
  /** Those that still differed. */
  earns: number;
  byRule: [rule: string, change: number][];
  balanceBefore: number;
  balance: number;
}

/** What a limit cut off counts too, since a refund by amount would show it. */
export function isSameJudgement(a: Detail | null | undefined, b: Detail): boolean {
  const given = (detail?: Detail | null): string =>
    JSON.stringify(
      detail?.awards
        ?.filter(({ points }) => points > 0)
        .map(({ rule, points, beforeCap, usableAt, expiresAt }) => [
          rule,
          points,
          beforeCap,
          usableAt,
          expiresAt,
        ])
        .sort(),
    );
  return given(a) === given(b);
}

export function askAheadOfCorrecting({ needs }: WorkingSet, { userId, earns }: CorrectionPosting): void {
  for (const { seq } of earns)
    for (const kind of ["entry", "followers"] as const) needs.ask(kind, { userId, seq });
}

/** One entry for each earn. Their credits change together, so that the journal is walked once. */
export function* correct(
  set: WorkingSet,
  posting: CorrectionPosting,
  circumstances: Circumstances,
): Reading<Outcome> {
  const account = set.account(posting.userId);
  const balanceBefore = account.balance;
  const movements: Movement[] = [];
  const drafts: Draft[] = [];
  for (const earn of account.status === "closed" ? [] : posting.earns) {
    const draft = yield* correctOne({ set, account, circumstances }, posting, earn, movements);
    if (draft) drafts.push(draft);
  }
  yield* account.points.move(movements);
  account.enterAll(drafts, circumstances.now);
  const byRule = drafts
    .flatMap(({ detail }) => detail?.taken ?? [])
    .map(([rule, taken]): [string, number] => [rule, 0 - taken]);
  return {
    outcome: "applied",
    corrected: { earns: drafts.length, byRule, balanceBefore, balance: account.balance },
  };
}

function* correctOne(
  turn: { set: WorkingSet; account: Account; circumstances: Circumstances },
  { rules, actor, note }: CorrectionPosting,
  { seq, judgement }: CorrectedEarn,
  movements: Movement[],
): Reading<Draft | undefined> {
  const { set, account, circumstances } = turn;
  const stored = yield* set.entryAt(account, seq);
  const followers = yield* set.followersOf(account, stored);
  const [earn, refunds] = asCorrected(stored, followers);
  const version = earn.detail?.rulesVersion as number;
  // A later correction has a lower version, and stands.
  if (version < judgement.rulesVersion || isSameJudgement(earn.detail, judgement)) return undefined;

  const had = keptOf(earn, refunds, yield* set.rules(version), circumstances.calendar);
  const corrected = judgedAs(stored, judgement);
  const refunded = refundedAnew(corrected, askedBy(followers), rules, circumstances.calendar);
  const changes: Share[] = [
    ...sharesOf(earn).map((share, place) => ({ ...share, points: 0 - (had[place] as number) })),
    ...sharesOf(corrected).map((share, place) => ({ ...share, points: refunded.kept[place] as number })),
  ];
  const isPending = (usableAt: number): boolean => usableAt > account.points.asOf;
  const { point, pending } = yield* changeCredits(
    account,
    seq,
    earn.eventTime,
    changes,
    isPending,
    movements,
  );
  yield* count(
    turn,
    earn,
    changes,
    Number(stands(corrected, refunded)) - Number(stands(earn, refundedBy(refunds))),
  );

  const taken = new Map<string, number>();
  for (const { rule = "", points } of changes) taken.set(rule, (taken.get(rule) ?? 0) - points);
  const detail = {
    of: earn.reqId as string,
    corrected: judgement,
    refunded,
    taken: [...taken].filter(([, points]) => points !== 0),
  };
  const own = { reqId: null, terms: "{}", eventTime: circumstances.now, orderNo: earn.orderNo, refSeq: seq };
  return { ...own, type: "CORRECT", point, pending, actor, note, detail };
}

/** What an earn's refunds asked for. Their totals may say less: a correction cuts `points` to what there is, and 0.1 kept no `allAt`. */
function askedBy(followers: Entry[]): Refunded {
  const { amount, points, allAt } = refundedBy(followers) ?? NOTHING;
  const partOf = ({ terms }: Entry): Part => JSON.parse(terms);
  return {
    amount,
    points: Math.max(points, total(followers.map((follower) => partOf(follower).point ?? 0))),
    allAt: allAt ?? followers.find((follower) => partOf(follower).all)?.eventTime,
  };
}

/** Refunds that name more points than the corrected earn has take what there is: their sender would have named fewer. */
function refundedAnew(
  earn: Entry,
  { amount, points, allAt }: Refunded,
  rules: Rules,
  calendar: Calendar,
): Refunded & { kept: number[] } {
  const shares = sharesOf(earn);
  if (allAt !== undefined) return { amount, points: 0, allAt, kept: shares.map(() => 0) };
  const there =
    Number(amount) > 0 ? keptByAmount(earn, amount, rules, calendar) : shares.map(({ points }) => points);
  const named = Math.min(points, total(there));
  return { amount, points: named, kept: less(shares, there, named) };
}
