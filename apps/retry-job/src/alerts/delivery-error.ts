import { unescape as percentDecode } from "node:querystring";
import { describeError } from "@points-ledger/runtime";
import { DELIVERY_TIMEOUT_MS } from "./channel.js";
import { clip, oneLine } from "./user-text.js";
import { MAX_ERROR_CHARACTERS } from "./wording.js";

/**
 * An error that is safe to log and store. Servers quote what they were sent, and libraries attach
 * addresses to their errors, so only a scrubbed message is kept: no `cause`.
 */
export function deliveryError(failure: unknown, secrets: string[], deadline?: AbortSignal): Error {
  if (deadline?.aborted) return new Error(`No answer within ${DELIVERY_TIMEOUT_MS / 1000} s`);
  const spellings = secrets
    .flatMap((secret) => [secret, percentDecode(secret), encodeURIComponent(secret)])
    // As a reply in JSON quotes them. PHP escapes slashes too.
    .flatMap((secret) => [secret, inJson(secret), inJson(secret).replaceAll("/", "\\/")])
    .filter(Boolean)
    // Longest first, or a secret inside another would leave the rest of that one showing.
    .sort((a, b) => b.length - a.length);
  const scrubbed = spellings.reduce((text, secret) => text.replaceAll(secret, "***"), describeError(failure));
  return new Error(oneLine(clip(scrubbed, MAX_ERROR_CHARACTERS)));
}

function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
