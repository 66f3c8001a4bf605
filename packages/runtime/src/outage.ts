import type { Log } from "./context.js";
import { describeError } from "./errors.js";

const REMIND_EVERY_MS = 60_000;
const FIRST_PAUSE_MS = 100;
/** The pauses between tries stay short, so that work flows again within seconds of a server's return. */
const LONGEST_PAUSE_MS = 2_000;
/** Fewer may only have met a passing lock, or a reconnect. */
const LASTING_FAILURES = 5;

/** Paces the retries of something that keeps failing, and logs its start and end rather than each try. */
export class Outage {
  private failures = 0;
  private loggedAt = 0;
  private error = "";

  /** For a repeated step with this name. */
  static of(name: string, log: Log): Outage {
    return new Outage(log, {
      failing: `${name} failed; waiting to try again`,
      recovered: `${name} works again`,
    });
  }

  constructor(
    private readonly log: Log,
    private readonly messages: { failing: string; recovered: string },
  ) {}

  /** Returns how long to pause before the next try. */
  failed(error: unknown): number {
    this.error = describeError(error);
    if (this.failures === 0 || performance.now() - this.loggedAt >= REMIND_EVERY_MS) {
      this.loggedAt = performance.now();
      this.log.warn({ error: this.error }, this.messages.failing);
    }
    return Math.min(FIRST_PAUSE_MS * 2 ** this.failures++, LONGEST_PAUSE_MS);
  }

  /** For readiness: empty until the step with this name has failed several times in a row. */
  problems(name: string): string[] {
    return this.failures >= LASTING_FAILURES ? [`${name} keeps failing: ${this.error}`] : [];
  }

  recovered(): void {
    if (this.failures > 0) this.log.info({ failures: this.failures }, this.messages.recovered);
    this.failures = 0;
  }
}
