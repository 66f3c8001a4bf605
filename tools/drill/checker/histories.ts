import { CLOCK_SLACK_MS, type Evidence } from "./evidence.js";
import type { Expectation, Fact } from "./expectation.js";
import { type Credit, type Debit, type Left, whatIsLeft } from "./rule.js";
import type { Entry } from "./tables.js";
import { Unclaimed } from "./unclaimed.js";
import type { Problem } from "./verdict.js";

/** Several stories may add to one user's history. */
export function factsByUser(promised: Expectation[]): Map<string, Fact[]> {
  const histories = new Map<string, Fact[]>();
  for (const one of promised)
    if (one.kind === "history" && !histories.get(one.userId)?.push(...one.facts))
      histories.set(one.userId, [...one.facts]);
  return histories;
}

/**
 * Each fact has one entry, and the rule says what the user is left with. Points and times are those that were sent.
 * The ledger is asked only whether a checkout went ahead, and when.
 */
export function checkHistories(
  histories: Map<string, Fact[]>,
  entries: Entry[],
  { periodsCorrected, exported }: Evidence,
): { problems: Problem[]; left: Map<string, Left & { held: number }>; applied: number } {
  const problems: Problem[] = [];
  const left = new Map<string, Left & { held: number }>();
  const unclaimed = new Unclaimed(
    entries.filter(({ type }) => type !== "EXPIRE"),
    ({ userId, type, reqId, refSeq }) => `${userId} ${type === "CORRECT" ? refSeq : reqId}`,
  );
  let applied = 0;

  for (const [userId, facts] of histories) {
    const lessenedTo = new Map(facts.flatMap((one) => (one.is === "lessening" ? [[one.of, one.to]] : [])));
    const [credits, debits]: [Credit[], Debit[]] = [[], []];
    let held = 0;
    for (const fact of facts) {
      const note = (kind: Problem["kind"], what: string) =>
        problems.push({ kind, detail: `${fact.reqId} of ${userId} ${what}` });
      const [entry, second] = unclaimed.claim(`${userId} ${fact.reqId}`);
      if (second) note("doubled", "has two entries");
      if (entry) applied++;
      else if (fact.is !== "checkout") note("lost", "has no entry");

      if (fact.is === "credit") {
        const corrected =
          fact.corrected && fact.corrected.period < periodsCorrected ? fact.corrected : undefined;
        if (corrected && unclaimed.claim(`${userId} ${entry?.seq}`).length > 1)
          note("doubled", "was corrected twice");
        const { points, expiresAt } = corrected ?? fact;
        const usableFrom = Math.floor(fact.time / 1000) * 1000;
        credits.push({ points: lessenedTo.get(fact.reqId) ?? points, usableFrom, expiresAt });
      } else if (fact.is === "debit") {
        debits.push({ points: lessenedTo.get(fact.reqId) ?? fact.points, time: fact.time });
        if (fact.staysHeld) held += fact.points;
      } else if (fact.is === "checkout" && entry) {
        if (entry.eventTime < fact.postedFrom - CLOCK_SLACK_MS) note("wrong", "spends in the past");
        debits.push({ points: fact.points, time: entry.eventTime });
      }
    }
    left.set(userId, { ...whatIsLeft(credits, debits, exported.time), held });
  }
  for (const entry of unclaimed.rest()) problems.push({ kind: "unpromised", detail: JSON.stringify(entry) });
  return { problems, left, applied };
}
