// Puts one made-up event before the ledger's own decision, under any rules.
import { pointsIn } from "@points-ledger/balance";
import type { Earning } from "@points-ledger/events";
import {
  type Award,
  type Calendar,
  occasionOf,
  type Rules,
  type Skipped,
  skippedRules,
} from "@points-ledger/rules";
import { Batch } from "../decide/batch.js";
import type { Cause } from "../decide/cause.js";
import type { Entry } from "../decide/facts.js";
import { standingName } from "../decide/tallies.js";

/** An event of a user whom no rule has given anything. */
export interface Sample {
  event: Earning;
  time: number;
  /** The user has no earlier event of this type. */
  first: boolean;
}

export interface SampleResult {
  point: number;
  awards: Award[];
  /** The other rules of its type. */
  skipped: Skipped[];
  /** Why it would not be applied at all. */
  cause?: Cause;
}

/** `given` is what each rule has given everybody, for the budgets. */
export function trySample(
  rules: Rules,
  { event, time, first }: Sample,
  given: Map<string, number>,
  calendar: Calendar,
): SampleResult {
  const batch = new Batch(
    [{ kind: "event", event, bytes: Buffer.alloc(0), via: "http" }],
    new Map([[1, rules]]),
  );
  const { set } = batch;
  set.add({ ruleTotals: [...given].map(([rule, points]) => ({ rule, points })) });
  if (!first) set.account(event.userId).tallies.addToTotal(standingName(event.type), 1);
  const deciding = batch.decide({ now: time, rulesAppliedAt: [0], calendar, maxEventAge: Infinity });
  let step = deciding.next();
  // Nothing else is stored, so whatever it pauses for is not found.
  for (; !step.done; step = deciding.next()) set.needs.take();
  const [outcome] = step.value;
  if (outcome && "cause" in outcome) return { point: 0, awards: [], skipped: [], cause: outcome.cause };

  const entry = set.entry(event.reqId) as Entry;
  const awards = entry.detail?.awards ?? [];
  return {
    point: pointsIn(awards),
    awards,
    skipped: skippedRules(rules, occasionOf(entry, calendar), awards),
  };
}
