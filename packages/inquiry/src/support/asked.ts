import { isNested, readableFields } from "@points-ledger/events";

export interface Asked {
  /** The event's own fields, such as `point`, `amount` and `payMethod`. */
  terms: Record<string, string>;
  note: string | null;
}

/** The fields that say what an event is for. */
const SHOWN = ["point", "amount", "payMethod", "kwh", "stationId", "inviteeId", "action", "refReqId", "all"];
/** A message that has failed may hold anything. */
const LONGEST_SHOWN = 200;

/** What a stored message asks for, as it is written there. It need not be valid. */
export function askedIn(message: string | Buffer | null): Asked {
  const fields = readableFields(Buffer.from(message ?? "{}"));
  const textOf = (name: string): string =>
    isNested(fields[name]) ? "" : String(fields[name] ?? "").slice(0, LONGEST_SHOWN);
  const terms = SHOWN.filter(textOf).map((name) => [name, textOf(name)]);
  return { terms: Object.fromEntries(terms), note: textOf("note") || null };
}
