import type { Database } from "@points-ledger/postgres";
import { addDays, type Conditions, type DayRange, dayNumberOf, type Rules } from "@points-ledger/rules";
import { total } from "../decide/refunds/kept.js";
import { givenByRule } from "../reads/budgets.js";
import { rulesCacheOf } from "../store/rules.js";
import { replayIn, type Simulation, type SimulationOptions, spanOfDays } from "./simulate.js";

/** `before` is what the rules in force would have awarded, and not what was awarded. */
export interface Estimate extends Simulation {
  /** The days whose earns were judged. */
  days: DayRange;
}

/**
 * What a draft would cost on some days, beside the rules in force. Days that are still to come are stood in for by the latest
 * that are over and fall on the same days of the week. The dates in both files move back with them.
 */
export function estimate(
  db: Database,
  draft: Rules,
  { from, to }: DayRange,
  { zone, today }: { zone: string; today: string },
  { onProgress, signal }: SimulationOptions = {},
): Promise<Estimate> {
  const back =
    to > today || from === today ? 7 * Math.ceil((dayNumberOf(to) - dayNumberOf(today) + 1) / 7) : 0;
  const days = { from: addDays(from, -back), to: addDays(to, -back) };
  const cache = rulesCacheOf(db);

  return db.transaction(
    async (tx) => {
      const run = (rules: Rules, runsBefore: number): Promise<Simulation> =>
        replayIn(tx, cache, movedBack(rules, back), spanOfDays(days, zone), zone, {
          signal,
          onProgress: ({ done, total: each }) =>
            onProgress?.({ done: runsBefore * each + done, total: 2 * each }),
        });
      const { rules: inForce } = await cache.inForce(tx);
      const [present, { takenBack: _, ...drafted }] = [await run(inForce, 0), await run(draft, 1)];
      // On the days that stand in, a budget had more left than it has now.
      const spent = back > 0 ? await givenByRule(tx) : undefined;
      const cost = (file: Rules, { rules }: Simulation, rule: string): number => {
        const { budget = Infinity } = file.rules.find(({ name }) => name === rule) ?? {};
        const points = rules.find(({ name }) => name === rule)?.after ?? 0;
        return Math.min(points, Math.max(budget - (spent?.get(rule) ?? 0), 0));
      };
      const rules = [...new Set([...draft.rules, ...inForce.rules].map(({ name }) => name))].map((name) => ({
        name,
        before: cost(inForce, present, name),
        after: cost(draft, drafted, name),
      }));
      const sum = (side: "before" | "after"): number => total(rules.map((rule) => rule[side]));
      return { ...drafted, days, before: sum("before"), after: sum("after"), rules };
    },
    { oneSnapshot: true },
  );
}

function movedBack(file: Rules, days: number): Rules {
  const moved = (conditions?: Conditions): Conditions | undefined =>
    conditions && {
      ...conditions,
      ...(conditions.from && { from: addDays(conditions.from, -days) }),
      ...(conditions.until && { until: addDays(conditions.until, -days) }),
    };
  const rules = file.rules.map(({ when, unless, ...rule }) => ({
    ...rule,
    ...(when && { when: moved(when) }),
    ...(unless && { unless: moved(unless) }),
  }));
  return { ...file, rules };
}
