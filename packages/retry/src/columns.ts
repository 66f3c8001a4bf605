import { isUtf8 } from "node:buffer";
import { type Labels, MAX_MESSAGE_BYTES, storable } from "@points-ledger/events";
import type { Columns } from "@points-ledger/postgres";
import type { Failure } from "./reasons.js";
import type { Step } from "./transitions.js";

const LONGEST_ERROR = 1_000;

/** A float holds the `infinity` that somebody may have written to park a row, and is far quicker to work out than a numeric. */
const milliseconds = (column: string): string => `round(date_part('epoch', ${column}) * 1000)`;

/** Selects a row's id and its `RowState`. */
export const ROW_STATE = `id, status, lease IS NOT NULL AS leased, reason,
  content_hash IS NOT NULL AS "setAsideBefore", retried_times AS "retriedTimes", retry_limit AS "retryLimit",
  ${milliseconds("next_retry_time")} AS "nextRetryTime", ${milliseconds("update_time")} AS "updateTime"`;

/** The broker may carry 128 MB, and making text of that would outlast every timeout. */
const MOST_TEXT_BYTES = 1024 * 1024;

/** How a message's bytes are stored, whatever they are. */
export const contentColumns: Columns<{ bytes: Buffer }> = {
  content: ["text", ({ bytes }) => storable(bytes.subarray(0, MOST_TEXT_BYTES).toString())],
  raw_content: [
    "bytea",
    ({ bytes }) => (bytes.length <= MOST_TEXT_BYTES && isUtf8(bytes) && !bytes.includes(0) ? null : bytes),
  ],
};

/** Selects a row's message. */
export const STORED_BYTES = "coalesce(raw_content, convert_to(content, 'UTF8'))";
/** One byte over the limit is enough to know that a row cannot be sent. */
export const SENDABLE_BYTES = `substring(${STORED_BYTES} FOR ${MAX_MESSAGE_BYTES + 1})`;

/** Selects the timestamp that a row's message is sent with. */
export const MESSAGE_TIME = milliseconds("coalesce(message_time, create_time)");

export const labelColumns: Columns<{ labels: Labels }> = {
  type: ["text", ({ labels }) => labels.type],
  req_id: ["text", ({ labels }) => labels.reqId],
  user_id: ["text", ({ labels }) => labels.userId],
  order_no: ["text", ({ labels }) => labels.orderNo],
  point: ["bigint", ({ labels }) => labels.point],
  amount: ["numeric", ({ labels }) => labels.amount],
};

export const stepColumns: Columns<{ step: Step; failure?: Failure; now: number }> = {
  status: ["bigint", ({ step }) => step.status],
  retried_times: ["bigint", ({ step }) => step.retriedTimes],
  next_retry_time: ["timestamptz", ({ step }) => step.nextRetryTime],
  reason: ["text", ({ failure }) => failure?.reason],
  // An error may quote the very bytes that text cannot hold.
  last_error: ["text", ({ failure }) => failure && storable(failure.error.slice(0, LONGEST_ERROR))],
  cause: ["jsonb", ({ failure }) => failure?.cause && JSON.stringify(failure.cause)],
  update_time: ["timestamptz", ({ now }) => now],
  receipt_time: ["timestamptz", ({ step, now }) => (step.receipted ? now : null)],
};

/** For `UPDATE retry_message AS row … FROM given`. A sent row keeps the reason it last failed for. */
export const SET_STEP = `
  status = given.status, retried_times = given.retried_times, next_retry_time = given.next_retry_time,
  reason = coalesce(given.reason, row.reason), last_error = coalesce(given.last_error, row.last_error),
  cause = CASE WHEN given.last_error IS NULL THEN row.cause ELSE given.cause END,
  update_time = given.update_time, receipt_time = given.receipt_time, lease = NULL, alert_no = NULL`;

export const SET_LABELS_AND_STEP = `
  type = coalesce(row.type, given.type), req_id = coalesce(row.req_id, given.req_id),
  user_id = coalesce(row.user_id, given.user_id), order_no = coalesce(row.order_no, given.order_no),
  point = coalesce(row.point, given.point), amount = coalesce(row.amount, given.amount), ${SET_STEP}`;
