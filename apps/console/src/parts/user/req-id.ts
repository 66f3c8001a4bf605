/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export function newReqId(prefix: string): string {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return `${prefix}-${digits.join("")}`;
}
