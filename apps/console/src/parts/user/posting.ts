// What every event that is posted from a user's page needs.

export const LONGEST_NOTE = 500;

/** After any other error the ledger may have applied it, or may still. */
export const SURELY_NOT_APPLIED = [
  "invalid",
  "refused",
  "conflict",
  "forbidden",
  "bad_request",
  "too_large",
  "failed",
];

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export function newReqId(prefix: string): string {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return `${prefix}-${digits.join("")}`;
}
