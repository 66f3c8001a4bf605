import { givenByRule, rulesCacheOf } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { dayAt, recentStations } from "@points-ledger/reports";
import { type Rules, type Warning, warningsOf } from "@points-ledger/rules";

/** What in a draft can never pay, would stop at once, or would start counting again. */
export async function warningsAbout(
  db: Database,
  draft: Rules,
  now: number,
  zone: string,
): Promise<Warning[]> {
  const namesStations = draft.rules.some(({ when, unless }) => when?.stationId ?? unless?.stationId);
  const [{ rules: inForce }, given, stations] = await Promise.all([
    rulesCacheOf(db).inForce(db),
    givenByRule(db),
    namesStations ? recentStations(db) : [],
  ]);
  return warningsOf(draft, { inForce, given, stations, today: dayAt(now, zone) });
}
