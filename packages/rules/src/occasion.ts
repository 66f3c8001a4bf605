import type { Earning } from "@points-ledger/events";
import { type Calendar, type LocalTime, localTimeAt } from "./calendar.js";
import type { Judgement } from "./judgement.js";

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
type ValueIn<Union, Key> = Union extends unknown ? Union[Key & keyof Union] : never;

/** All that a rule may look at, besides what it has given before. */
export interface Occasion {
  /** A field is undefined on the types that lack it. */
  event: { type: Earning["type"] } & { [Field in KeysOf<Earning>]?: ValueIn<Earning, Field> };
  /** When the event happened. */
  time: number;
  /** The same, in `TIME_ZONE`. */
  local: LocalTime;
  /** The user has no other event of this type that still stands. */
  first: boolean;
}

/**
 * The occasion of an earn, from its entry. The entry says whether it was first, and what the local time was, only if
 * its own rules asked. For any other rules, give a calendar, and count the user's events.
 */
export function occasionOf(
  entry: { type: string; terms: string; eventTime: number; detail?: Partial<Judgement> | null },
  calendar?: Calendar,
): Occasion {
  const { type, terms, eventTime: time, detail } = entry;
  return {
    // Not a spread, which is several times slower: a simulation does this for a million entries.
    event: Object.assign(JSON.parse(terms), { type, attributes: detail?.attributes }),
    time,
    local: calendar?.localTime(time) ?? localTimeAt(time, detail?.utcOffset ?? 0),
    first: detail?.first ?? false,
  };
}
