import { anyFellDue, claimDue, leaseMsFor, type Sender, sendClaims } from "@points-ledger/retry";
import { describeError, type HeldWork, InFlight } from "@points-ledger/runtime";
import type { Counter } from "prom-client";

/** While one page waits for its confirms, the next is claimed. */
const MOST_PAGES = 4;
/** Most of an event's wait when nothing else is going on. */
const LOOK_EVERY_MS = 10;
/** A row is due from when its transaction began. A look finds it if that was this recent, and a claim finds any. */
const LOOK_BACK_MS = 1_000;
const CLAIM_EVERY_MS = 200;

export class Resender {
  private readonly pages = new InFlight();
  /** Oldest first. */
  private readonly unrecorded = new Set<HeldWork>();
  private claimAt = 0;
  /** An outage's backlog is being sent. New outbox rows then get every other page, or they would wait for all of it. */
  private newRowsNext = false;

  constructor(
    private readonly sender: Sender,
    private readonly pageSize: number,
    private readonly resends: Counter<"result">,
  ) {}

  /** Claims one page and starts sending it. Answers with the milliseconds until it should run again. */
  async runOnce(): Promise<number> {
    const { db, clock, log, publisher } = this.sender;
    await this.pages.below(MOST_PAGES);
    // Without a link it would only spend the retries of rows that another job could send.
    if (publisher.upSince === undefined) return CLAIM_EVERY_MS;
    if (performance.now() < this.claimAt && !(await anyFellDue(db, clock() - LOOK_BACK_MS, clock())))
      return LOOK_EVERY_MS;
    const among = this.newRowsNext ? "neverFailed" : "all";
    const claims = await db.transaction((tx) =>
      claimDue(tx, this.pageSize, clock(), leaseMsFor(publisher), among),
    );
    const more = claims.length === this.pageSize || this.newRowsNext;
    this.newRowsNext = more && claims.some(({ reason }) => reason !== null);
    this.claimAt = more ? 0 : performance.now() + CLAIM_EVERY_MS;
    if (claims.length === 0) return more ? 0 : LOOK_EVERY_MS;
    const page = { count: claims.length, since: clock() };
    this.unrecorded.add(page);
    this.pages.add(
      sendClaims(this.sender, claims)
        .then(
          (settled) => {
            for (const { failure } of settled) this.resends.inc({ result: failure?.reason ?? "sent" });
          },
          (error) =>
            log.warn(
              { error: describeError(error) },
              "a page was not recorded; it is due again after its lease",
            ),
        )
        .finally(() => this.unrecorded.delete(page)),
    );
    return more ? 0 : LOOK_EVERY_MS;
  }

  held(): HeldWork | undefined {
    const pages = [...this.unrecorded];
    return pages[0] && { since: pages[0].since, count: pages.reduce((sum, { count }) => sum + count, 0) };
  }

  finished(): Promise<void> {
    return this.pages.finished();
  }
}
