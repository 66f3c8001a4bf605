// RECHARGE, CHARGING, INVITE, VERIFY and ACTION: the rules say what they are worth.
import { type Earning, MAX_POINTS } from "@points-ledger/events";
import { parseObstacle } from "../../rules/obstacle.js";
import type { Occasion } from "../../rules/occasion.js";
import type { Rules } from "../../rules/rule.js";
import { judge, needsOfAwards } from "../awarding.js";
import { type Declined, declined } from "../cause.js";
import { credit, needsOfCredit } from "../credit.js";
import { total } from "../refunds/kept.js";
import { type EntryRemark, iso } from "../remarks.js";
import { countEarn } from "../tallies.js";
import { applied, record } from "../turn.js";
import type { Behaviour, Planning } from "./behaviour.js";

export const EARN: Behaviour<Earning> = {
  needs(turn, reaches) {
    const ofAwards = needsOfAwards(turn);
    const ofCredit = needsOfCredit(turn, reaches);
    return ofAwards && ofCredit ? inStep(ofAwards, ofCredit) : (ofAwards ?? ofCredit);
  },

  decide(turn) {
    const { event, time } = turn;
    const unknown = unknownTo(turn.circumstances.rules, event);
    if (unknown) return unknown;
    const detail = judge(turn);
    const { awards } = detail;
    const point = total(awards.map((award) => award.points));
    const excess = excessIn(point);
    if (excess) return excess;

    countEarn(turn, time, awards);
    const pending = credit(turn, awards);
    return applied(record(turn, point - pending, detail, { pending }));
  },

  explain(entry) {
    const { awards = [], skipped = [], rulesVersion = 0, attributes = {} } = entry.detail ?? {};
    const { orderNo: _, ...terms } = JSON.parse(entry.terms);
    const remarks: EntryRemark[] = [{ kind: "judged", terms, rulesVersion }];
    if (Object.keys(attributes).length > 0) remarks.push({ kind: "attributes", attributes });
    for (const { rule, points, beforeCap, limit, expiresAt } of awards)
      remarks.push({
        kind: "awarded",
        rule,
        points,
        beforeCap,
        limit,
        expiresAt: points > 0 ? iso(expiresAt) : undefined,
      });
    for (const until of new Set(entry.pending ? awards.flatMap(({ usableAt }) => usableAt ?? []) : [])) {
      const points = awards.reduce((sum, award) => sum + (award.usableAt === until ? award.points : 0), 0);
      remarks.push({ kind: "pending", points, until: iso(until) as string });
    }
    if (awards.length === 0) remarks.push({ kind: "no_rule_matched" });
    for (const [rule, obstacle] of skipped)
      remarks.push({ kind: "rule_skipped", rule, obstacle: parseObstacle(obstacle) });
    return remarks;
  },
};

/** Declines an event whose pay method or action the rules do not list. */
export function unknownTo(
  { payMethods, actions = [] }: Rules,
  { payMethod, action }: Occasion["event"],
): Declined | undefined {
  if (payMethod !== undefined && !payMethods.includes(payMethod))
    return declined("invalid", { kind: "unknown_pay_method", payMethod, known: payMethods });
  if (action !== undefined && !actions.includes(action))
    return declined("invalid", { kind: "unknown_action", action, known: actions });
  return undefined;
}

/** Declines more points than one event may earn. */
export function excessIn(points: number): Declined | undefined {
  return points > MAX_POINTS
    ? declined("refused", { kind: "too_many_points", points, limit: MAX_POINTS })
    : undefined;
}

function* inStep(...plans: Planning[]): Planning {
  while (plans.filter((plan) => !plan.next().done).length > 0) yield;
}
