import { POLL_MS } from "@points-ledger/outbox";
import {
  type Among,
  anyFellDue,
  type Claim,
  claimDue,
  leaseMsFor,
  type Sender,
  sendClaims,
} from "@points-ledger/retry";
import { describeError, type HeldWork, InFlight } from "@points-ledger/runtime";
import type { Counter } from "prom-client";

/** While some pages wait for their confirms, the next is claimed. */
const MOST_PAGES = 4;
/** A row is due from when its transaction began. A look finds it if that was this recent. */
const LOOK_BACK_MS = 1_000;
/** A claim among all rows finds the rest. It costs more with every row that has been sent, so it is made only this often. */
const CLAIM_ALL_EVERY_MS = 200;

export class Resender {
  private readonly pages = new InFlight();
  /** Oldest first. */
  private readonly unrecorded = new Set<HeldWork>();
  /** Where the next page is, while pages are full. */
  private backlog: Among | undefined;
  private claimAllAt = 0;

  constructor(
    private readonly sender: Sender,
    private readonly pageSize: number,
    private readonly resends: Counter<"result">,
  ) {}

  /** Claims one page and starts sending it. Answers with the milliseconds until it should run again. */
  async runOnce(): Promise<number> {
    const { db, clock, publisher } = this.sender;
    await this.pages.below(MOST_PAGES);
    // Without a link it would only spend the retries of rows that another job could send.
    if (publisher.upSince === undefined) return CLAIM_ALL_EVERY_MS;
    const among = await this.whereToClaim();
    if (!among) return POLL_MS;
    const claims = await db.transaction((tx) =>
      claimDue(tx, this.pageSize, clock(), leaseMsFor(publisher), among),
    );
    this.backlog = this.after(among, claims);
    if (claims.length > 0) this.pages.add(this.send(claims));
    return this.backlog ? 0 : POLL_MS;
  }

  held(): HeldWork | undefined {
    const pages = [...this.unrecorded];
    return pages[0] && { since: pages[0].since, count: pages.reduce((sum, { count }) => sum + count, 0) };
  }

  finished(): Promise<void> {
    return this.pages.finished();
  }

  private async whereToClaim(): Promise<Among | undefined> {
    const { db, clock } = this.sender;
    if (this.backlog !== "neverFailed" && performance.now() >= this.claimAllAt) {
      this.claimAllAt = performance.now() + CLAIM_ALL_EVERY_MS;
      return {};
    }
    if (this.backlog) return this.backlog;
    const since = clock() - LOOK_BACK_MS;
    return (await anyFellDue(db, since, clock())) ? { since } : undefined;
  }

  private after(among: Among, claims: Claim[]): Among | undefined {
    if (among === "neverFailed") return {};
    // Only a claim among all rows shows that a backlog has ended.
    if (claims.length < this.pageSize) return this.backlog && among.since !== undefined ? {} : undefined;
    // While an outage's backlog is being sent, new outbox rows get every other page, or they would wait for all of it.
    if (claims.some(({ reason }) => reason !== null)) return "neverFailed";
    // These were due when they were written, so the next page is due no earlier. A timestamp may have been rounded up.
    return { since: Math.min(...claims.map(({ timestamp }) => timestamp)) - 1 };
  }

  private async send(claims: Claim[]): Promise<void> {
    const page = { count: claims.length, since: this.sender.clock() };
    const backlog = claims.length === this.pageSize;
    this.unrecorded.add(page);
    try {
      for (const failure of await sendClaims(this.sender, claims, { backlog }))
        this.resends.inc({ result: failure?.reason ?? "sent" });
    } catch (error) {
      this.sender.log.warn(
        { error: describeError(error) },
        "a page was not recorded; it is due again after its lease",
      );
    } finally {
      this.unrecorded.delete(page);
    }
  }
}
