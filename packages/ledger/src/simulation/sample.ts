// Puts one made-up event before the ledger's own decision, under any rules.
import { pointsIn } from "@points-ledger/balance";
import type { Earning } from "@points-ledger/events";
import {
  type Award,
  awardsFor,
  type Calendar,
  type Obstacle,
  obstacleTo,
  type Rule,
  type Rules,
  roomUnder,
  rulesOn,
} from "@points-ledger/rules";
import { unknownTo } from "../decide/awarding.js";
import type { Cause } from "../decide/cause.js";
import { isFailedAttempt } from "../decide/counting.js";
import { excessIn } from "../decide/types/earn.js";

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
  skipped: { rule: string; obstacle: Obstacle }[];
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
  const occasion = { event, time, local: calendar.localTime(time), first };
  occasion.first &&= !isFailedAttempt(event);
  const roomOf = (rule: Rule) =>
    roomUnder(rule, (scope) => (scope === "everybody" && given.get(rule.name)) || 0);
  const awards = awardsFor(rules, occasion, roomOf, calendar);
  const point = pointsIn(awards);
  const declined = unknownTo(rules, event) ?? excessIn(point);
  if (declined) return { point: 0, awards: [], skipped: [], cause: declined.cause };
  const skipped = rulesOn(rules, event.type).all.flatMap((rule) => {
    const obstacle = obstacleTo(rule, occasion, awards);
    return obstacle ? { rule: rule.name, obstacle } : [];
  });
  return { point, awards, skipped };
}
