// An entry lists only the rules that applied, so that its size does not grow with the rules file.
import type { Database } from "@points-ledger/postgres";
import type { Rules } from "@points-ledger/rules";
import { occasionOf, skippedRules, storedObstacle } from "@points-ledger/rules";
import type { StoredEntry } from "../decide/remarks.js";
import { withJudgement } from "../store/judgement.js";
import { rulesCacheOf } from "../store/rules.js";

/** Stored rows, each earn with its judgement in `detail`, and `skipped` there: why the other rules did not apply. */
export async function inFull<Row extends StoredEntry>(db: Database, rows: Row[]): Promise<Row[]> {
  const entries = rows.map(withJudgement);
  const used = new Set(entries.flatMap(({ detail }) => detail?.rulesVersion ?? []));
  const versions = new Map<number | undefined, Rules>(await rulesCacheOf(db).versions(db, [...used]));
  return entries.map((entry) => {
    const rules = versions.get(entry.detail?.rulesVersion);
    // 0.1 stored the list.
    if (!rules || entry.detail?.skipped) return entry;
    return { ...entry, detail: { ...entry.detail, skipped: skippedBy(entry, rules) } };
  });
}

export function skippedBy(entry: StoredEntry, rules: Rules): [rule: string, obstacle: string][] {
  const occasion = occasionOf({ ...entry, eventTime: entry.eventTime.getTime() });
  const skipped = skippedRules(rules, occasion, entry.detail?.awards ?? []);
  return skipped.map(({ rule, obstacle }) => [rule, storedObstacle(obstacle)]);
}
