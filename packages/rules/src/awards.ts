import { rulesOn } from "./by-type.js";
import type { Calendar } from "./calendar.js";
import type { Award } from "./judgement.js";
import type { Room } from "./limits.js";
import { obstacleTo, pointsOfRules } from "./obstacle.js";
import type { Occasion } from "./occasion.js";
import type { Rule, Rules } from "./rule.js";
import { shareOf } from "./share.js";

/** One award for each rule that applies, even if a limit cuts it to nothing. `roomOf` is asked only about those. */
export function awardsFor(
  rules: Rules,
  occasion: Occasion,
  roomOf: (rule: Rule) => Room,
  calendar: Calendar,
): Award[] {
  const awards: Award[] = [];
  for (const rule of rulesOn(rules, occasion.event.type).all) {
    if (obstacleTo(rule, occasion, awards)) continue;
    const full = pointsOf(rule, occasion, awards);
    const room = roomOf(rule);
    const isCut = full > room.points;
    awards.push({
      rule: rule.name,
      points: isCut ? room.points : full,
      beforeCap: isCut ? full : undefined,
      limit: isCut ? room.limit : undefined,
      usableAt: rule.usableAfter && calendar.after(occasion.time, rule.usableAfter),
      expiresAt: calendar.expiry(occasion.local.day, rule),
    });
  }
  return awards;
}

function pointsOf(
  { earn }: Rule,
  { event: { amount = "0", kwh = "0" } }: Occasion,
  earlier: Award[],
): number {
  if ("of" in earn) return shareOf(pointsOfRules(earn.of, earlier), earn.times, "1");
  if (earn.perAmount) return shareOf(earn.points, amount, earn.perAmount);
  return earn.perKwh ? shareOf(earn.points, kwh, earn.perKwh) : Number(earn.points);
}
