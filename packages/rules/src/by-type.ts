import type { Earning } from "@points-ledger/events";
import { CONDITIONS, namesIn } from "./conditions.js";
import { scopesOf } from "./limits.js";
import type { Rule, Rules } from "./rule.js";

/** The rules on one type of event, and what they need to know. An event pays only for what they use. */
export interface RulesOnType {
  all: Rule[];
  /** Those with a cap, a budget or `oncePer`. */
  limited: Rule[];
  readsLocalTime: boolean;
  readsFirst: boolean;
}

const known = new WeakMap<Rules, Map<string, RulesOnType>>();

export function rulesOn(rules: Rules, type: Earning["type"]): RulesOnType {
  let byType = known.get(rules);
  if (!byType) {
    byType = new Map();
    known.set(rules, byType);
  }
  let found = byType.get(type);
  if (!found) {
    const all = rules.rules.filter((rule) => rule.on === type);
    const reads = all
      .flatMap(({ when, unless }) => namesIn({ ...when, ...unless }))
      .map((name) => CONDITIONS[name].reads);
    found = {
      all,
      limited: all.filter((rule) => scopesOf(rule).length > 0),
      readsLocalTime: reads.includes("local"),
      readsFirst: reads.includes("first"),
    };
    byType.set(type, found);
  }
  return found;
}
