import type { Labels } from "@points-ledger/events";
import { bulk, type Columns } from "@points-ledger/postgres";
import { contentColumns, labelColumns, stepColumns } from "./columns.js";
import type { Envelope } from "./copies.js";
import type { Failure } from "./reasons.js";
import type { Step } from "./transitions.js";

/** A message that has no row in this database yet. */
export interface OutsideMessage extends Envelope {
  bytes: Buffer;
  labels: Labels;
  /** When it was first written, in epoch milliseconds: the event's time, unless it names one. */
  timestamp?: number | null;
}

export interface NewRow extends OutsideMessage {
  step: Step;
  failure?: Failure;
  retryLimit: number;
  now: number;
  /** In hexadecimal. Only a message that the consumer sets aside has one. */
  hash?: string;
}

const columns: Columns<NewRow> = {
  ...contentColumns,
  ...labelColumns,
  ...stepColumns,
  content_hash: ["bytea", ({ hash }) => hash && Buffer.from(hash, "hex")],
  exchange: ["text", ({ exchange }) => exchange],
  routing_key: ["text", ({ routingKey }) => routingKey],
  actor: ["text", ({ actor }) => actor],
  retry_limit: ["bigint", ({ retryLimit }) => retryLimit],
  message_time: ["timestamptz", ({ timestamp }) => timestamp],
  create_time: ["timestamptz", ({ now }) => now],
};

export const insertRows = bulk(
  columns,
  `INSERT INTO retry_message (${Object.keys(columns)}) SELECT * FROM given`,
);
