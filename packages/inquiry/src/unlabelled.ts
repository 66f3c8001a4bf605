import { createDecoder } from "@points-ledger/events";
import { notTaken } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { findUnlabelled } from "@points-ledger/retry";
import { askedIn } from "./support/asked.js";
import { type TimelineItem, unapplied } from "./timeline.js";

/** Only ids and named types are read, so neither of these settings matters. */
const { label } = createDecoder({ TYPE_CODES: { ADD: Number.NaN, DEDUCT: Number.NaN }, TIME_ZONE: "UTC" });

/** The events under `key` that are known only by their copies, or by outbox rows that no job has read yet. */
export async function unlabelledItems(db: Database, key: string): Promise<TimelineItem[]> {
  const found = await findUnlabelled(db, key);
  const copied = found.flatMap(({ reqId }) => reqId ?? []);
  const absent = copied.length > 0 ? await db.transaction((tx) => notTaken(tx, copied)) : new Set();
  const onTheirWay = found.filter(({ reqId }) => reqId === null || absent.has(reqId));
  return onTheirWay.flatMap(({ bytes, actor, createTime, rowId }): TimelineItem[] => {
    const subject = subjectUnder(key, bytes, createTime, actor);
    if (!subject) return [];
    const asked = askedIn(bytes);
    return rowId === null
      ? [{ ...subject, state: "sent", ...unapplied(asked, { kind: "on_its_way" }), basis: { kind: "copy" } }]
      : [
          {
            ...subject,
            state: "queued",
            ...unapplied(asked, { kind: "to_be_sent" }),
            basis: { kind: "outbox" },
          },
        ];
  });
}

export interface UnreadOutbox {
  outbox: string;
  error: string;
}

/** The events under `key` that are still in a service's own database, and the databases that could not be asked. */
export async function outboxItems(
  urls: string[] | undefined,
  key: string,
  now: number,
): Promise<{ items: TimelineItem[]; unread: UnreadOutbox[] }> {
  if (!urls) return { items: [], unread: [] };
  // Loaded late, so that the short commands start without MySQL's driver.
  const { readAddresses, searchOutbox } = await import("@points-ledger/outbox");
  const searched = await Promise.all(readAddresses(urls).map((address) => searchOutbox(address, key)));
  const items = searched.flatMap(({ outbox, ...result }) =>
    ("found" in result ? result.found : []).flatMap(({ bytes, timestamp }): TimelineItem[] => {
      const subject = subjectUnder(key, bytes, new Date(Math.min(timestamp ?? now, now)));
      if (!subject) return [];
      return [
        {
          ...subject,
          state: "queued",
          ...unapplied(askedIn(bytes), { kind: "in_outbox", outbox }),
          basis: { kind: "outbox" },
        },
      ];
    }),
  );
  return { items, unread: searched.filter((result) => "error" in result) };
}

/** Undefined if the message has `key` only in some other field. */
function subjectUnder(
  key: string,
  bytes: Buffer,
  time: Date,
  actor: string | null = null,
): Pick<TimelineItem, "time" | "type" | "reqId" | "userId" | "orderNo" | "actor"> | undefined {
  const { type = null, reqId = null, userId = null, orderNo = null } = label(bytes);
  return [reqId, userId, orderNo].includes(key)
    ? { time: time.toISOString(), type, reqId, userId, orderNo, actor }
    : undefined;
}
