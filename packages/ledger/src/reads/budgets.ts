import type { Database, Sql } from "@points-ledger/postgres";
import { rulesCacheOf } from "../store/rules.js";

/** What each rule has given everybody, less what refunds have taken back. Rules that are long gone are there too. */
export async function givenByRule(db: Sql): Promise<Map<string, number>> {
  const totals = await db.query<{ rule: string; points: number }>(
    "SELECT rule, sum(points)::bigint AS points FROM point_rule_total GROUP BY rule",
  );
  return new Map(totals.map(({ rule, points }) => [rule, points]));
}

/** For each rule in force that has a budget, what it has given everybody. */
export async function budgetsOf(db: Database): Promise<{ rule: string; budget: number; given: number }[]> {
  const { rules } = (await rulesCacheOf(db).inForce(db)).rules;
  const given = await givenByRule(db);
  return rules.flatMap(({ name, budget }) =>
    budget === undefined ? [] : { rule: name, budget, given: given.get(name) ?? 0 },
  );
}
