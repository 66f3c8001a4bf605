import type { Database } from "@points-ledger/postgres";
import { Batch } from "./decide/batch.js";
import type { Deferred, Outcome, Posting } from "./decide/posting.js";
import type { Circumstances } from "./decide/turn.js";
import type { WorkingSet } from "./decide/working-set.js";
import { Loader } from "./store/load.js";
import { rulesCacheOf } from "./store/rules.js";

/** What posting these would do now. It locks nothing and writes nothing, so it needs only to read. */
export function foresee(
  db: Database,
  postings: Posting[],
  circumstances: Omit<Circumstances, "rulesAppliedAt">,
): Promise<{ outcomes: (Outcome | Deferred)[]; set: WorkingSet }> {
  const rules = rulesCacheOf(db);
  return db.transaction(
    async (tx) => {
      const batch = new Batch(postings, rules.parsed);
      const loader = new Loader(tx, batch.set, rules, false);
      const { history } = await loader.start(batch);
      return {
        outcomes: await loader.run(batch.decide({ ...circumstances, ...history })),
        set: batch.set,
      };
    },
    { readsFirst: true, oneSnapshot: true },
  );
}
