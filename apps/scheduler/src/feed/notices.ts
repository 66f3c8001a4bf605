import {
  claimNotices,
  freeNotices,
  markNoticesSent,
  type Notice,
  type NoticeWindow,
  purgeNotices,
  sweepForNotices,
} from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import type { FeedPublisher } from "./publisher.js";
import { SendWindow } from "./send-window.js";

/** Also the most notices that a crash can repeat. */
const PAGE = 500;
const PURGE_PAGE = 5_000;

/** Publishes `expiring`. */
export class ExpiryNotices {
  /** Kept until PostgreSQL has been told, so that an outage of it sends none of them twice. */
  private confirmed: Notice[] = [];
  private readonly sending = new SendWindow(PAGE);

  constructor(private readonly db: Database) {}

  /** True if there may be more to do. Throws if the broker took none. */
  async runOnce(publisher: FeedPublisher, windowNow: () => NoticeWindow): Promise<boolean> {
    await this.record();
    // The sweep waits for the sending. So at a year's end, one user's fresh notice is never behind a million others.
    if (await this.send(publisher, windowNow())) return true;
    const swept = await this.db.transaction((tx) =>
      sweepForNotices({ db: this.db, tx, window: windowNow() }, PAGE),
    );
    if (swept > 0) return true;
    return (await this.db.transaction((tx) => purgeNotices(tx, windowNow(), PURGE_PAGE))) === PURGE_PAGE;
  }

  /** True if more may be waiting. */
  private async send(publisher: FeedPublisher, window: NoticeWindow): Promise<boolean> {
    const page = this.sending.size;
    const { claimed, notices } = await this.db.transaction((tx) =>
      claimNotices({ db: this.db, tx, window }, page, publisher.leaseMs),
    );
    const { confirmed, failure } = await this.sending.send(
      notices,
      ({ userId, day, points, expiresAt, told }) =>
        // A correction must not be dropped as a repeat.
        publisher.publish("expiring", `expiring:${day}${told === null ? "" : `+${points}`}:${userId}`, {
          userId,
          points,
          expiresAt: new Date(expiresAt).toISOString(),
        }),
    );
    this.confirmed = [...confirmed];
    await this.record();

    if (!failure) return claimed === page;
    const failed = notices.filter((notice) => !confirmed.has(notice));
    await this.db.transaction((tx) => freeNotices(tx, failed));
    if (confirmed.size === 0) throw new Error(failure.error);
    return true;
  }

  private async record(): Promise<void> {
    if (this.confirmed.length > 0) await this.db.transaction((tx) => markNoticesSent(tx, this.confirmed));
    this.confirmed = [];
  }
}
