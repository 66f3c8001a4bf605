/** Where a row of `retry_message` stands. The numbers are what the `status` column holds, so they never change. */
export const Status = {
  /** To be sent at `next_retry_time`. */
  pending: 0,
  /** The broker has confirmed it. */
  sent: 1,
  /** Out of retries, or failed for a reason that no retry can cure. It waits for a person. */
  exhausted: 2,
  /** A person has given it up. */
  discarded: 3,
  /** A corrected message, or a later sending of the same event, has taken its place. */
  replaced: 4,
} as const;

export type StatusName = keyof typeof Status;
export type Status = (typeof Status)[StatusName];

export const STATUS_NAMES = Object.keys(Status) as StatusName[];

export function nameOfStatus(status: Status): StatusName {
  return STATUS_NAMES.find((name) => Status[name] === status) as StatusName;
}

/** A condition in SQL. It holds the numbers themselves, because a parameter would not match a partial index. */
export function statusIs(...names: StatusName[]): string {
  const numbers = names.map((name) => Status[name]);
  return numbers.length === 1 ? `status = ${numbers[0]}` : `status IN (${numbers.join(", ")})`;
}
