import type { Rule, Rules } from "@points-ledger/rules";
import { PLAIN_ENGLISH } from "./reader.js";
import { describeEarn, describeRate, provisionsOf } from "./rules.js";

/** English lines in the manner of a diff. Empty when the two would decide every event alike. */
export function changesBetween(before: Rules, after: Rules): string[] {
  const [old, current] = [linesOf(before), linesOf(after)];
  return [...new Set([...old.keys(), ...current.keys()])].flatMap((name) => {
    const [was, is] = [old.get(name), current.get(name)];
    if (was === is) return [];
    return [...(was ? [`- ${name}: ${was}`] : []), ...(is ? [`+ ${name}: ${is}`] : [])];
  });
}

function linesOf({ rules, ...lists }: Rules): Map<string, string> {
  return new Map([
    ...Object.entries(lists).map(([name, list]) => [name, list.join(", ")] as const),
    ...rules.map((rule) => [`rule ${rule.name}`, lineOf(rule)] as const),
  ]);
}

function lineOf(rule: Rule): string {
  const { earn } = rule;
  const earns =
    "of" in earn
      ? [describeEarn(earn, PLAIN_ENGLISH)]
      : [earn.points, describeRate(earn, PLAIN_ENGLISH) ?? []];
  return [
    `${rule.on} earns ${earns.flat().join(" ")}`,
    ...provisionsOf(rule, PLAIN_ENGLISH)
      .filter(({ stated }) => stated)
      .map(({ label, clauses }) => `${label.toLowerCase()} ${clauses.join(" and ")}`),
  ].join("; ");
}
