import {
  claimFeedBatches,
  findNoticesOf,
  hasFeedBatches,
  MOST_BATCHES_CLAIMED,
  type NoticeWindow,
  settleFeedBatches,
} from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import type { FeedPublisher } from "./publisher.js";
import { SendWindow } from "./send-window.js";

/** With one batch more, this bounds the entries in memory, however long the backlog is. */
const PAGE = 1_000;
/** The points that these add were out of the balance, and so may be missing from a notice that has gone out. */
const FREEING = ["RELEASE", "CAPTURE", "REFUND", "CORRECT"];

/** Publishes the entries that the ledger's transactions have left in `point_feed_batch`. */
export class EntryFeed {
  private readonly sending = new SendWindow(PAGE);

  constructor(private readonly db: Database) {}

  /** True if more may be waiting. Throws if the broker took none. */
  async runOnce(publisher: FeedPublisher, windowNow: () => NoticeWindow): Promise<boolean> {
    if (!(await hasFeedBatches(this.db))) return false;
    const page = this.sending.size;
    const batches = await this.db.transaction(async (tx) => {
      const claimed = await claimFeedBatches(tx, page, windowNow().now, publisher.leaseMs);
      const changes = claimed.flatMap(({ changes }) => changes);
      const freed = changes.filter(({ type, point }) => point > 0 && FREEING.includes(type));
      // A window from after the claim, so that it reaches as far as any sweep that could not yet see these entries.
      const finder = { db: this.db, tx, window: windowNow() };
      await findNoticesOf(
        finder,
        changes.map(({ userId }) => userId),
        new Set(freed.map(({ userId }) => userId)),
      );
      return claimed;
    });
    if (batches.length === 0) return false;

    const changes = batches.flatMap(({ changes }) => changes);
    const { confirmed, failure } = await this.sending.send(changes, (change) =>
      publisher.publish(`entry.${change.type}`, change.reqId, change),
    );
    const rest = batches.map(({ id, changes }) => ({
      id,
      changes: changes.filter((one) => !confirmed.has(one)),
    }));
    await this.db.transaction((tx) => settleFeedBatches(tx, rest));

    if (failure && confirmed.size === 0) throw new Error(failure.error);
    return !failure && (changes.length >= page || batches.length >= MOST_BATCHES_CLAIMED);
  }
}
