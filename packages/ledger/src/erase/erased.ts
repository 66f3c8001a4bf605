// Whose messages must not be kept or sent again, for those who have only a message's labels to go by.
import type { Labels } from "@points-ledger/events";
import { bulk, type Sql, type Transaction } from "@points-ledger/postgres";

/** SQL for the key that stands for an erased reqId. The spelling is stored. */
export function digestOf(reqId: string): string {
  return `('erased:' || encode(sha256(convert_to(${reqId}, 'UTF8')), 'hex')) COLLATE "C"`;
}

const findErased = bulk<Labels, { erased: boolean }>(
  { user_id: ["text", ({ userId }) => userId], req_id: ["text", ({ reqId }) => reqId] },
  `SELECT CASE WHEN user_id IS NULL
     THEN EXISTS (SELECT FROM point_key WHERE req_id = ${digestOf("given.req_id")} OFFSET 0)
     ELSE EXISTS (SELECT FROM point_erasure WHERE user_id = given.user_id COLLATE "C" OFFSET 0) END AS erased FROM given`,
);

/** For each message, whether it is an erased user's. */
export async function areErased(tx: Sql, messages: Labels[]): Promise<boolean[]> {
  return (await findErased(tx, messages)).map(({ erased }) => erased);
}

const failIfErased = bulk<Labels>(
  { user_id: ["text", ({ userId }) => userId] },
  `SELECT point_lost_race('the user has been erased meanwhile') FROM given
   WHERE EXISTS (SELECT FROM point_erasure WHERE user_id = given.user_id COLLATE "C" OFFSET 0)`,
);

/** The same for a batch, which has not locked these users' accounts. It looks again once it is past the commit gate. */
export async function areErasedAtCommit(tx: Transaction, messages: Labels[]): Promise<boolean[]> {
  const erased = await areErased(tx, messages);
  const others = messages.filter((_, index) => !erased[index]);
  tx.lastly(() => failIfErased(tx, others));
  return erased;
}
