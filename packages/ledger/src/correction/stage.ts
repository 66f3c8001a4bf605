// The earns that a correction changes, as a temporary table: PostgreSQL sorts them by user, so memory stays small.
import { bulk, pagesOf, type Sql } from "@points-ledger/postgres";
import type { Judgement } from "@points-ledger/rules";
import type { CorrectedEarn } from "../decide/correct.js";

export interface StagedEarn extends CorrectedEarn {
  userId: string;
}

export async function openStage(tx: Sql): Promise<void> {
  await tx.query(
    `CREATE TEMPORARY TABLE corrected_earn (user_id text COLLATE "C", seq bigint, judgement text) ON COMMIT DROP`,
  );
}

export const stageEarns = bulk<StagedEarn>(
  {
    user_id: ["text", ({ userId }) => userId],
    seq: ["bigint", ({ seq }) => seq],
    judgement: ["text", ({ judgement }) => JSON.stringify(judgement)],
  },
  "INSERT INTO corrected_earn TABLE given",
);

/** Other transactions wait for these accounts while they are written, which takes some 50 ms. */
const USERS_AT_ONCE = 250;
/** A user with more is corrected in several transactions. */
const MOST_OF_ONE_USER = 2_000;

/** Each user's earns together, and a few users at a time. */
export async function* stagedUsers(tx: Sql): AsyncGenerator<Map<string, CorrectedEarn[]>> {
  const select = `SELECT user_id AS "userId", seq, judgement::json FROM corrected_earn ORDER BY user_id, seq`;
  let users = new Map<string, CorrectedEarn[]>();
  let earns = 0;
  for await (const page of pagesOf<{ userId: string; seq: number; judgement: Judgement }>(tx, select))
    for (const { userId, ...earn } of page) {
      const own = users.get(userId);
      if (own ? own.length >= MOST_OF_ONE_USER : users.size >= USERS_AT_ONCE || earns >= MOST_OF_ONE_USER) {
        yield users;
        [users, earns] = [new Map(), 0];
      }
      if (!users.get(userId)?.push(earn)) users.set(userId, [earn]);
      earns++;
    }
  if (earns > 0) yield users;
}
