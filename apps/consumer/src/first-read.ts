import { inspectQueue, isForbidden, type Link } from "@points-ledger/broker";
import { hasReadQueue, recordQueueRead } from "@points-ledger/health";
import type { Database } from "@points-ledger/postgres";
import { UsageError } from "@points-ledger/runtime";

/**
 * Two systems on one queue would each get a part of its events. The ledger's own consumers record the queue before
 * they subscribe, so one that is seen there while there is no record is a stranger.
 */
export async function claimQueue(db: Database, link: Link, queue: string): Promise<void> {
  const seen = await inspectQueue(link, queue).catch((error) =>
    isForbidden(error) ? undefined : Promise.reject(error),
  );
  if (await hasReadQueue(db, queue)) return;
  if (seen?.consumerCount)
    throw new UsageError(
      `another system is consuming ${queue}, which this ledger has never read, and each would get only a part of the events. ` +
        "To run beside it, first run: points shadow start. To take over, stop it first",
    );
  await db.transaction((tx) => recordQueueRead(tx, queue));
}
