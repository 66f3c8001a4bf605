// RECHARGE, CHARGING, INVITE, VERIFY and ACTION: the rules say what they are worth.

import { pointsIn } from "@points-ledger/balance";
import { type Earning, MAX_POINTS } from "@points-ledger/events";
import { type Award, parseObstacle, rulesOn, versionAt } from "@points-ledger/rules";
import { judge } from "../awarding.js";
import { type Declined, declined } from "../cause.js";
import { countEarn } from "../counting.js";
import { credit, hintAt } from "../credit.js";
import { type EntryRemark, iso } from "../remarks.js";
import { applied, record } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

export const EARN: Behaviour<Earning> = {
  askAhead({ event, set, account, time, circumstances: { rulesAppliedAt, calendar } }) {
    const rules = set.rulesByVersion.get(versionAt(rulesAppliedAt, time));
    if (!rules) return;
    const { all, limited } = rulesOn(rules, event.type);
    for (const { name, budget } of limited) if (budget !== undefined) set.needs.ask("ruleTotal", name);
    const local = calendar.localTime(time);
    account.tallies.days.hint(
      [limited.length > 0 ? calendar.spanOf("month", local)[0] : local.dayNumber, 0],
      1,
    );
    if (!account.points.expiries.hasPages && !account.withheld.hasPages) return;
    for (const rule of all)
      hintAt(account, {
        expiresAt: calendar.expiry(local.day, rule),
        usableAt: rule.usableAfter && calendar.after(time, rule.usableAfter),
      });
  },

  *decide(turn) {
    const judgement = yield* judge(turn);
    if ("outcome" in judgement) return judgement;
    const excess = excessIn(pointsIn(judgement.awards));
    if (excess) return excess;
    const { point, pending } = yield* credit(turn.account, turn.time, judgement.awards);
    const entry = record(turn, point, judgement, { pending });
    yield* countEarn(turn, entry);
    return applied(entry);
  },

  explain(entry) {
    const { awards = [], skipped = [], rulesVersion = 0, attributes = {} } = entry.detail ?? {};
    const { orderNo: _, ...terms } = JSON.parse(entry.terms);
    const remarks: EntryRemark[] = [{ kind: "judged", terms, rulesVersion }];
    if (Object.keys(attributes).length > 0) remarks.push({ kind: "attributes", attributes });
    remarks.push(...explainAwards(awards, Boolean(entry.pending)));
    for (const [rule, obstacle] of skipped)
      remarks.push({ kind: "rule_skipped", rule, obstacle: parseObstacle(obstacle) });
    return remarks;
  },
};

export function explainAwards(awards: Award[], werePending: boolean): EntryRemark[] {
  if (awards.length === 0) return [{ kind: "no_rule_matched" }];
  const remarks = awards.map(
    ({ rule, points, beforeCap, limit, expiresAt }): EntryRemark => ({
      kind: "awarded",
      rule,
      points,
      beforeCap,
      limit,
      expiresAt: points > 0 ? iso(expiresAt) : undefined,
    }),
  );
  for (const until of new Set(werePending ? awards.flatMap(({ usableAt }) => usableAt ?? []) : [])) {
    const points = pointsIn(awards.filter(({ usableAt }) => usableAt === until));
    remarks.push({ kind: "pending", points, until: iso(until) as string });
  }
  return remarks;
}

/** Declines more points than one event may earn. */
export function excessIn(points: number): Declined | undefined {
  return points > MAX_POINTS
    ? declined("refused", { kind: "too_many_points", points, limit: MAX_POINTS })
    : undefined;
}
