import type { Database } from "@points-ledger/postgres";
import { addDays, type Conditions, type DayRange, dayNumberOf, type Rules } from "@points-ledger/rules";
import { rulesCacheOf } from "../store/rules.js";
import { type Simulation, type SimulationOptions, simulateIn } from "./simulate.js";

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
  const back = to > today ? 7 * Math.ceil((dayNumberOf(to) - dayNumberOf(today) + 1) / 7) : 0;
  const days = { from: addDays(from, -back), to: addDays(to, -back) };
  const cache = rulesCacheOf(db);

  return db.transaction(
    async (tx) => {
      const run = (rules: Rules, runsBefore: number): Promise<Simulation> =>
        simulateIn(tx, cache, movedBack(rules, back), days, zone, {
          signal,
          onProgress: ({ done, total }) =>
            onProgress?.({ done: runsBefore * total + done, total: 2 * total }),
        });
      const { rules: inForce } = await cache.inForce(tx);
      const [present, { takenBack: _, ...drafted }] = [await run(inForce, 0), await run(draft, 1)];
      const given = ({ rules }: Simulation, rule: string): number =>
        rules.find(({ name }) => name === rule)?.after ?? 0;
      const names = new Set([...draft.rules, ...inForce.rules].map(({ name }) => name));
      return {
        ...drafted,
        days,
        before: present.after,
        rules: [...names].map((name) => ({
          name,
          before: given(present, name),
          after: given(drafted, name),
        })),
      };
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
