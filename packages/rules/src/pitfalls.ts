// What a rule can say, but hardly anybody means. A draft is refused for these, and a stored version is not.
import type { PlacedFault } from "./contradictions.js";
import type { Fault } from "./faults.js";
import type { Wait, WrittenRule, WrittenRules } from "./rule.js";

const DAY_MS = 86_400_000;
/** Any four years have every length of a month and of a year. */
const FOUR_YEARS_MS = 1_461 * DAY_MS;
/** Where to look for an example, if a rule has no dates of its own. */
const ANY_NEW_YEAR = "2027-01-01";

export function pitfallsIn({ rules }: WrittenRules): PlacedFault[] {
  return rules.flatMap((rule, index) => {
    const found = silencesOf(rule, rules).map((fault) => ({ path: ["rules", index, "earn", "of"], fault }));
    const day = dayOfUnusablePoints(rule);
    if (day) found.push({ path: ["rules", index, "usableAfter"], fault: { kind: "never_usable", day } });
    return found;
  });
}

/** A `times` rule inherits nothing, though it reads as if it gave more of the same points. */
function silencesOf(rule: WrittenRule, rules: WrittenRule[]): Fault[] {
  const { earn } = rule;
  if (!("of" in earn)) return [];
  const bases = rules.filter(({ name }) => earn.of.includes(name));
  const waiting = bases.find((base) => base.usableAfter);
  const expiring = bases.find((base) => base.expiresAfter || base.expiresAtEndOf);
  const faults: Fault[] = [];
  if (waiting && rule.usableAfter === undefined)
    faults.push({ kind: "silent_on_waiting", name: waiting.name });
  if (expiring && rule.expiresAfter === undefined && !rule.expiresAtEndOf)
    faults.push({ kind: "silent_on_expiry", name: expiring.name });
  return faults;
}

/** A day within the rule's dates whose last event would earn points that expire while they are still pending. */
function dayOfUnusablePoints(rule: WrittenRule): string | undefined {
  const { usableAfter, when: { from, until } = {} } = rule;
  if (!usableAfter || !(rule.expiresAfter || rule.expiresAtEndOf)) return undefined;
  const end = until ? Date.parse(until) : Date.parse(from ?? ANY_NEW_YEAR) + FOUR_YEARS_MS;
  const start = from ? Date.parse(from) : end - FOUR_YEARS_MS;
  for (let day = start; day <= Math.min(end, start + FOUR_YEARS_MS); day += DAY_MS) {
    if (plus(day, usableAfter) > lastValidDay(day, rule)) return new Date(day).toISOString().slice(0, 10);
  }
  return undefined;
}

// A day here is its midnight in UTC. `Calendar` gives the same dates, but would take seconds over a long file.

function lastValidDay(day: number, { expiresAfter, expiresAtEndOf }: WrittenRule): number {
  const last = new Date(expiresAfter ? plus(day, expiresAfter) : day);
  if (!expiresAtEndOf) return last.getTime();
  return Date.UTC(last.getUTCFullYear(), expiresAtEndOf === "year" ? 12 : last.getUTCMonth() + 1, 0);
}

function plus(day: number, { count, unit }: Wait): number {
  if (unit === "hours") return day + (count * DAY_MS) / 24;
  if (unit === "days") return day + count * DAY_MS;
  const date = new Date(day);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + (unit === "years" ? 12 : 1) * count];
  // A month after 31 January is the last day of February.
  return Math.min(Date.UTC(year, month, date.getUTCDate()), Date.UTC(year, month + 1, 0));
}
