// The step of `points migrate` that moves each account's lots, withheld points and tallies into its row.
import { bulk, epochMs, type Sql } from "@points-ledger/postgres";
import { Calendar } from "@points-ledger/rules";
import { NO_STATE } from "../decide/account-state.js";
import { countedIn } from "../decide/counted.js";
import { WorkingSet } from "../decide/working-set.js";
import { feedExchange } from "../feed/switch.js";
import { Loader } from "../store/load.js";
import { RulesCache } from "../store/rules.js";
import { save } from "../store/save.js";
import { IN_RANGE, wholeAccountsAfter } from "../store/whole-accounts.js";
import { type Account02, type UpgradeDifference, upgradeAccount } from "./upgrade-account.js";

const OWN = "user_id = account.user_id";

const ACCOUNTS = `SELECT user_id AS "userId", balance, seq, marks,
    (SELECT json_agg(json_build_array(${epochMs("expires_at")}, points) ORDER BY expires_at) FROM (
       SELECT expires_at, sum(remaining) AS points FROM point_lot WHERE ${OWN} AND remaining > 0 GROUP BY 1) AS dates) AS lots,
    (SELECT json_agg(json_build_array(seq, ${epochMs("until")}, points))
     FROM point_withheld WHERE ${OWN} AND lapsed < true) AS withheld,
    (SELECT json_agg(json_build_array(day - date '1970-01-01', pair -> 0, pair -> 1) ORDER BY day)
     FROM point_tally, jsonb_array_elements(awarded) AS pair WHERE ${OWN}) AS tallies
  FROM point_account AS account WHERE ${IN_RANGE} ORDER BY user_id`;

const saveDifferences = bulk<[userId: string, difference: UpgradeDifference]>(
  { user_id: ["text", ([userId]) => userId], difference: ["jsonb", ([, it]) => JSON.stringify(it)] },
  "UPDATE point_account AS account SET upgrade_difference = difference FROM given WHERE account.user_id = given.user_id",
);

export interface UpgradeOptions {
  zone: string;
  now: number;
  onProgress?(accounts: number): void;
}

/** By the name under which a migration calls for each. */
export function stepsInCode(options: UpgradeOptions): Record<string, (tx: Sql) => Promise<void>> {
  return { "upgrade accounts": (tx) => upgradeAccounts(tx, options) };
}

async function upgradeAccounts(tx: Sql, { zone, now, onProgress }: UpgradeOptions): Promise<void> {
  const rules = new RulesCache();
  const calendar = new Calendar(zone);
  const feeds = (await feedExchange(tx)) !== undefined;
  let done = 0;
  for (let after: string | null = ""; after !== null; ) {
    const { range, entries, versions } = await wholeAccountsAfter(tx, after, rules);
    const set = new WorkingSet(rules.parsed);
    const loader = new Loader(tx, set, rules, false);
    const differences: [string, UpgradeDifference][] = [];
    for (const old of await tx.query<Account02>(ACCOUNTS, range)) {
      const { userId, seq } = old;
      const own = entries.get(userId) ?? [];
      set.add({ accounts: [{ userId, seq, balance: 0, dueAt: 0, state: NO_STATE }] });
      const counted = countedIn(own, versions, calendar);
      const work = upgradeAccount(set, set.account(userId), old, own, counted, { calendar, now });
      const difference = await loader.run(work);
      if (difference.length > 0) differences.push([userId, difference]);
      done++;
    }
    await save(tx, set, { now, feeds });
    await saveDifferences(tx, differences);
    onProgress?.(done);
    after = range[1];
  }
}
