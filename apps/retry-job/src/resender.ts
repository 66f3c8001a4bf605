import { POLL_MS } from "@points-ledger/outbox";
import { anyFellDue, type Claim, claimDue, leaseMsFor, type Sender, sendClaims } from "@points-ledger/retry";
import { describeError, type HeldWork, InFlight } from "@points-ledger/runtime";
import type { Counter } from "prom-client";

/** While some pages wait for their confirms, the next is claimed. */
const MOST_PAGES = 4;
/** A row is due from when its transaction began. A look finds it if that was this recent, and a claim finds any. */
const LOOK_BACK_MS = 1_000;
const CLAIM_EVERY_MS = 200;

interface NextClaim {
  among: "all" | "neverFailed";
  /** Until then it claims only if a look has found something. Absent while there is a backlog. */
  onlyAfterLookUntil?: number;
}

export class Resender {
  private readonly pages = new InFlight();
  /** Oldest first. */
  private readonly unrecorded = new Set<HeldWork>();
  private next: NextClaim = { among: "all" };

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
    if (publisher.upSince === undefined) return CLAIM_EVERY_MS;
    const { among, onlyAfterLookUntil = 0 } = this.next;
    if (performance.now() < onlyAfterLookUntil && !(await anyFellDue(db, clock() - LOOK_BACK_MS, clock())))
      return POLL_MS;
    const claims = await db.transaction((tx) =>
      claimDue(tx, this.pageSize, clock(), leaseMsFor(publisher), among),
    );
    this.next = this.after(claims);
    if (claims.length > 0) this.pages.add(this.send(claims));
    return this.next.onlyAfterLookUntil === undefined ? 0 : POLL_MS;
  }

  held(): HeldWork | undefined {
    const pages = [...this.unrecorded];
    return pages[0] && { since: pages[0].since, count: pages.reduce((sum, { count }) => sum + count, 0) };
  }

  finished(): Promise<void> {
    return this.pages.finished();
  }

  private after(claims: Claim[]): NextClaim {
    if (this.next.among === "neverFailed") return { among: "all" };
    if (claims.length < this.pageSize)
      return { among: "all", onlyAfterLookUntil: performance.now() + CLAIM_EVERY_MS };
    // While an outage's backlog is being sent, new outbox rows get every other page, or they would wait for all of it.
    return { among: claims.some(({ reason }) => reason !== null) ? "neverFailed" : "all" };
  }

  private async send(claims: Claim[]): Promise<void> {
    const page = { count: claims.length, since: this.sender.clock() };
    const backlog = claims.length === this.pageSize;
    this.unrecorded.add(page);
    try {
      for (const { failure } of await sendClaims(this.sender, claims, { backlog }))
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
