// Reads and judges stored messages as a consumer would.
import { createDecoder, type Decoder, type Dialect, InvalidEventError } from "@points-ledger/events";
import { readRecorded, withRecorded } from "@points-ledger/health";
import { type EventPosting, foresee, ledgerLookUp, type Outcome } from "@points-ledger/ledger";
import type { Database, Sql } from "@points-ledger/postgres";
import { MESSAGE_TIME, SENDABLE_BYTES } from "@points-ledger/retry";
import { Calendar } from "@points-ledger/rules";
import type { Clock, Settings } from "@points-ledger/runtime";
import { describeCause, type LastFailure } from "@points-ledger/words";

export interface LedgerParts {
  db: Database;
  clock: Clock;
  settings: Dialect & Pick<Settings, "MAX_EVENT_AGE">;
}

export interface StoredMessage {
  id: number;
  reqId: string | null;
  bytes: Buffer;
  timestamp: number;
}

/** What the ledger would answer. Undefined where it would first have other work to do for that user. */
export type Verdict = ({ outcome: Outcome["outcome"]; point?: number } & LastFailure) | undefined;

/** SQL on `retry_message AS row`. Such a row holds a timer's payload, on its way to a service. */
export const IS_FIRED_TIMER = `(row.type IS NOT DISTINCT FROM 'TIMER' AND row.content_hash IS NULL AND EXISTS (
  SELECT FROM scheduled_task WHERE req_id = row.req_id COLLATE "C" AND type = 'TIMER' AND status = 'released' OFFSET 0))`;

/** By id, and without fired timers. */
export function readMessages(db: Sql, ids: number[]): Promise<StoredMessage[]> {
  return db.query(
    `SELECT id, req_id AS "reqId", ${SENDABLE_BYTES} AS bytes, ${MESSAGE_TIME} AS timestamp
     FROM retry_message AS row WHERE id = ANY($1) AND NOT ${IS_FIRED_TIMER} ORDER BY id`,
    [ids],
  );
}

export class ConsumersView {
  readonly decoder: Decoder;

  /** `TYPE_CODES` may have been recorded since this process started. */
  static async open(parts: LedgerParts): Promise<ConsumersView> {
    const { TYPE_CODES = parts.settings.TYPE_CODES } = withRecorded({}, await readRecorded(parts.db));
    return new ConsumersView(parts, { TYPE_CODES, TIME_ZONE: parts.settings.TIME_ZONE });
  }

  private constructor(
    private readonly parts: LedgerParts,
    private readonly dialect: Dialect,
  ) {
    this.decoder = createDecoder(dialect);
  }

  /** The ids of those whose very event the ledger has, and not just their reqId. */
  async alreadyApplied(messages: StoredMessage[]): Promise<Set<number>> {
    const { compare } = ledgerLookUp(this.decoder);
    const found = await this.parts.db.transaction((tx) => compare(tx, messages));
    return new Set(messages.filter((_, index) => found[index]?.same).map(({ id }) => id));
  }

  /** What would become of the messages if they arrived now, in this order. It writes nothing. */
  async rehearse(messages: Pick<StoredMessage, "bytes" | "timestamp">[]): Promise<Verdict[]> {
    const { db, clock, settings } = this.parts;
    const read = messages.map((message) => this.postingOf(message));
    const postings = read.filter((one): one is EventPosting => !(one instanceof InvalidEventError));
    const { outcomes } = await foresee(db, postings, {
      now: clock(),
      calendar: new Calendar(this.dialect.TIME_ZONE),
      maxEventAge: settings.MAX_EVENT_AGE,
    });
    return read.map((one): Verdict => {
      if (one instanceof InvalidEventError)
        return { outcome: "invalid", lastError: one.message, cause: one.fault ?? null };
      const result = outcomes[postings.indexOf(one)];
      if (!result || result.outcome === "deferred") return undefined;
      const { outcome } = result;
      if ("cause" in result) return { outcome, lastError: describeCause(result.cause), cause: result.cause };
      return { outcome, point: "point" in result ? result.point : undefined, lastError: null, cause: null };
    });
  }

  private postingOf({
    bytes,
    timestamp,
  }: Pick<StoredMessage, "bytes" | "timestamp">): EventPosting | InvalidEventError {
    try {
      return { kind: "event", event: this.decoder.decode(bytes), bytes, via: "queue", timestamp };
    } catch (error) {
      if (error instanceof InvalidEventError) return error;
      throw error;
    }
  }
}
