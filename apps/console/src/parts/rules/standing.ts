import type { Rule } from "../../api-types";

/** Whether a rule can give points for an event that happens today. */
export type Standing = "live" | "upcoming" | "ended" | "spent";

export function standingOf(rule: Rule, rules: Rule[], totals: Map<string, number>, today: string): Standing {
  const { when = {}, unless = {}, earn } = rule;
  // Beside any other condition, dates under `unless` exclude only some events.
  const excluded = Object.keys(unless).every((key) => key === "from" || key === "until") ? unless : {};
  if ((when.until && when.until < today) || (excluded.from && excluded.from <= today && !excluded.until))
    return "ended";
  if (rule.budget !== undefined && (totals.get(rule.name) ?? 0) >= rule.budget) return "spent";

  const bases =
    "of" in earn
      ? rules
          .filter(({ name }) => earn.of.includes(name))
          .map((base) => standingOf(base, rules, totals, today))
      : ["live"];
  if (!bases.includes("live") && !bases.includes("upcoming")) return "ended";
  const isPaused = excluded.until && today <= excluded.until && (excluded.from ?? "") <= today;
  return (when.from && today < when.from) || isPaused || !bases.includes("live") ? "upcoming" : "live";
}
