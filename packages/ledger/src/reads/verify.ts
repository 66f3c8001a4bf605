import { type Database, epochMs, pagesOf, type Sql } from "@points-ledger/postgres";
import { Calendar } from "@points-ledger/rules";
import { unpackState } from "../decide/account-state.js";
import type { AccountRow, RuleTotal } from "../decide/facts.js";
import { isRuleName } from "../decide/tallies.js";
import { WorkingSet } from "../decide/working-set.js";
import { ACCOUNT } from "../store/accounts.js";
import { Loader } from "../store/load.js";
import { rulesCacheOf } from "../store/rules.js";
import { IN_RANGE, wholeAccountsAfter } from "../store/whole-accounts.js";
import { type Evidence, problemsOf } from "./verify-account.js";

export interface Mismatch {
  userId: string;
  problems: string[];
}

/** A rule whose total, which its budget goes by, is not the sum of the users' tallies. */
export interface RuleMismatch {
  rule: string;
  total: number;
  tallied: number;
}

export interface VerifiedPage {
  accounts: number;
  entries: number;
  mismatches: Mismatch[];
  /** Checked with the last page. */
  rules: RuleMismatch[];
}

// A CANCEL, which locks no account, may bring forward an event that waits behind another.
const ACCOUNTS = `SELECT ${ACCOUNT}, upgrade_difference AS "upgradeDifference",
    (SELECT json_agg(json_build_array(list, encode(page, 'hex'))) FROM point_account_page WHERE user_id = account.user_id) AS pages,
    (SELECT count(*) FROM point_early_event WHERE user_id = account.user_id) AS "earlyEvents",
    (SELECT ${epochMs("min(deliver_at)")} FROM scheduled_task AS task WHERE user_id = account.user_id AND status = 'pending'
       AND NOT EXISTS (SELECT FROM point_early_event WHERE user_id = task.user_id AND req_id = task.req_id)) AS "nextDue"
  FROM point_account AS account WHERE ${IN_RANGE} ORDER BY user_id`;

/**
 * Recomputes every account from its entries, by the rule. Each page is read in one snapshot, and an account changes in
 * one transaction, so running consumers cause no false alarm.
 */
export async function* verify(db: Database, zone = "UTC"): AsyncGenerator<VerifiedPage> {
  const calendar = new Calendar(zone);
  const rules = rulesCacheOf(db);
  for (let after: string | null = ""; after !== null; ) {
    const first: string = after;
    const page: VerifiedPage = { accounts: 0, entries: 0, mismatches: [], rules: [] };
    after = await db.transaction(
      async (tx) => {
        const { range, entries, versions } = await wholeAccountsAfter(tx, first, rules);
        const rows = await tx.query<AccountRow & Evidence>(ACCOUNTS, range);
        for (const row of rows) {
          const { userId } = row;
          const own = entries.get(userId) ?? [];
          entries.delete(userId);
          const set = new WorkingSet(rules.parsed);
          const checking = problemsOf(set, row, own, versions, calendar);
          const problems = await new Loader(tx, set, rules, false).run(checking);
          if (problems.length > 0) page.mismatches.push({ userId, problems });
          page.entries += own.length;
        }
        for (const [userId, own] of entries) {
          page.mismatches.push({ userId, problems: ["it has entries but no account"] });
          page.entries += own.length;
        }
        page.accounts = rows.length + entries.size;
        return range[1];
      },
      { oneSnapshot: true },
    );
    if (after === null) page.rules = await db.transaction(ruleMismatches, { oneSnapshot: true });
    yield page;
  }
}

async function ruleMismatches(tx: Sql): Promise<RuleMismatch[]> {
  const rules = new Map<string, RuleMismatch>();
  const of = (rule: string): RuleMismatch =>
    rules.get(rule) ?? (rules.set(rule, { rule, total: 0, tallied: 0 }).get(rule) as RuleMismatch);
  for (const { rule, points } of await tx.query<RuleTotal>("SELECT rule, points FROM point_rule_total"))
    of(rule).total += points;
  for await (const rows of pagesOf<Pick<AccountRow, "state">>(tx, "SELECT state FROM point_account"))
    for (const [name, count] of rows.flatMap(({ state }) => talliesIn(state)))
      if (isRuleName(name)) of(name).tallied += count;
  return [...rules.values()]
    .filter((it) => it.total !== it.tallied)
    .sort((a, b) => (a.rule < b.rule ? -1 : 1));
}

/** A state that cannot be read has been reported with its account. */
function talliesIn(state: Uint8Array): [name: string, count: number][] {
  try {
    const [, , , , , , , , names, totals] = unpackState(state);
    return names.map((name, place) => [name, totals[place] as number]);
  } catch {
    return [];
  }
}
