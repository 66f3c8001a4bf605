// Which version of the rules decides an event.
import type { Rules } from "./rule.js";

/**
 * `appliedAt` has the time of each version from 1 on. A version counts from the start of the second in which it was
 * applied, and the first also decides all that came before. The defaults, version 0, hold only while there is no other.
 */
export function versionAt(appliedAt: number[], time: number): number {
  let version = appliedAt.length;
  while (version > 1 && Math.floor((appliedAt[version - 1] as number) / 1000) * 1000 > time) version--;
  return version;
}

/** The earns that happened from `start` until just before `end`: one user's, or everybody's. */
export interface CorrectedSpan {
  start: number;
  end: number;
  userId?: string | null;
}

/** A file that decides some past earns in place of the version of their time. Corrections are the versions -1, -2 and so on. */
export interface Correction extends CorrectedSpan {
  version: number;
}

/** The latest of those that cover an earn. They are in the order in which they were made. */
export function correctionAt(corrections: Correction[], time: number, user: string): number | undefined {
  return corrections.findLast(
    ({ start, end, userId }) => time >= start && time < end && (userId ?? user) === user,
  )?.version;
}

const known = new WeakMap<Rules, { newest: Rules; rules: Rules }>();

/** An older version, in which each rule that the newest still has is under the newest's budget. */
export function withBudgetsOf(newest: Rules, older: Rules): Rules {
  const before = known.get(older);
  if (before?.newest === newest) return before.rules;
  const rules = {
    ...older,
    rules: older.rules.map((rule) => ({
      ...rule,
      budget: (newest.rules.find(({ name }) => name === rule.name) ?? rule).budget,
    })),
  };
  known.set(older, { newest, rules });
  return rules;
}
