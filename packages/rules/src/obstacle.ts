import { rulesOn } from "./by-type.js";
import { type ConditionName, firstUnmet, namesIn } from "./conditions.js";
import type { Award } from "./judgement.js";
import type { Occasion } from "./occasion.js";
import type { Rule, Rules } from "./rule.js";

/** Why a rule for an event's type did not apply to it. */
export type Obstacle =
  /** The first condition under `when` that did not hold. */
  | { kind: "unmet"; condition: ConditionName }
  /** Every condition under `unless` held. */
  | { kind: "excluded"; conditions: ConditionName[] }
  /** The rule earns per kWh, and the event has none. */
  | { kind: "no_kwh" }
  /** The rule gives a share of others, and they gave nothing. */
  | { kind: "nothing_to_share" };

/** `awards` are those of the earlier rules, at least. */
export function obstacleTo(rule: Rule, occasion: Occasion, awards: Award[]): Obstacle | undefined {
  const { earn } = rule;
  const obstacle = obstacleInConditions(rule, occasion);
  if (obstacle) return obstacle;
  if ("of" in earn) return pointsOfRules(earn.of, awards) === 0 ? { kind: "nothing_to_share" } : undefined;
  return earn.perKwh && occasion.event.kwh === undefined ? { kind: "no_kwh" } : undefined;
}

export interface Skipped {
  rule: string;
  obstacle: Obstacle;
}

/** The rules on an event's type that gave none of its awards, and why. */
export function skippedRules(rules: Rules, occasion: Occasion, awards: Award[]): Skipped[] {
  return rulesOn(rules, occasion.event.type).all.flatMap((rule) => {
    const obstacle = !awards.some((award) => award.rule === rule.name) && obstacleTo(rule, occasion, awards);
    return obstacle ? { rule: rule.name, obstacle } : [];
  });
}

export function pointsOfRules(names: string[], awards: Award[]): number {
  return awards.reduce((sum, { rule, points }) => sum + (names.includes(rule) ? points : 0), 0);
}

export function obstacleInConditions({ when, unless }: Rule, occasion: Occasion): Obstacle | undefined {
  const unmet = when && firstUnmet(when, occasion);
  if (unmet) return { kind: "unmet", condition: unmet };
  return unless && !firstUnmet(unless, occasion)
    ? { kind: "excluded", conditions: namesIn(unless) }
    : undefined;
}

/** As the API gives it, and as entries of 0.1 hold it: `when.hours`, `unless.payMethod+hours` or `no kwh`. */
export function storedObstacle(obstacle: Obstacle): string {
  switch (obstacle.kind) {
    case "unmet":
      return `when.${obstacle.condition}`;
    case "excluded":
      return `unless.${obstacle.conditions.join("+")}`;
    case "no_kwh":
      return "no kwh";
    case "nothing_to_share":
      return "earn.of";
  }
}

/** The reverse of `storedObstacle`. Entries are kept for ever, so a condition is never renamed or removed. */
export function parseObstacle(stored: string): Obstacle {
  const [part, names = ""] = stored.split(".");
  if (part === "when") return { kind: "unmet", condition: names as ConditionName };
  if (part === "unless") return { kind: "excluded", conditions: names.split("+") as ConditionName[] };
  return { kind: part === "earn" ? "nothing_to_share" : "no_kwh" };
}
