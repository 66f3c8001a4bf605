import { type EventInput, encode } from "@points-ledger/events";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** Of the default time zone, which has no summer time. */
export const UTC_OFFSET_MS = 8 * HOUR_MS;

export const FIRST_USER_ID = 10_000_000;
/** What each entry that exists beforehand has added. */
export const OPENING_POINTS = 1_000;
export const OVERDUE_EVERY = 10;
export const OVERDUE_POINTS = 200;

/** The accounts that exist before a run. */
export interface Population {
  users: number;
  entriesEach: number;
  /** Every tenth user also holds points that have expired but are not yet written off. */
  overduePoints?: boolean;
  rulesFile?: string;
  /** What else has happened. With `entriesEach: 0` it is all that has. */
  history?: History;
}

export interface PastEvent {
  time: number;
  event: Extract<EventInput, { userId: unknown }>;
}

export interface History {
  /** Tells it from every other, so that its database is built only once. */
  name: string;
  /** Every user has a charge that stands, so nobody's next one is their first. */
  hasCharges?: boolean;
  /** It is an error if an account ends up with fewer. */
  leastEntries?: number;
  /** In order of time, and all over a day ago. */
  events(): Iterable<PastEvent>;
}

export interface Message {
  reqId: string;
  bytes: Buffer;
}

/** Makes events, and enters in `expected` what each should do. */
export type Workload = (count: number, expected: Expectation) => Iterable<EventInput>;

/** What the tables should hold after a run, worked out with none of the ledger's code. */
export class Expectation {
  readonly balances: number[];
  newEntries = 0;

  /** `balances` are those before the run. They must be given if the population has a history. */
  constructor(
    readonly population: Population,
    balances?: number[],
  ) {
    this.balances =
      balances ??
      Array.from(
        { length: population.users },
        (_, user) => population.entriesEach * OPENING_POINTS + this.overduePointsOf(user),
      );
  }

  overduePointsOf(user: number): number {
    return this.population.overduePoints && user % OVERDUE_EVERY === 0 ? OVERDUE_POINTS : 0;
  }

  balanceOf(user: number): number {
    return this.balances[user] ?? 0;
  }

  post(user: number, point: number): void {
    this.balances[user] = this.balanceOf(user) + point;
    this.newEntries += 1;
  }
}

export function userIdOf(user: number): string {
  return String(FIRST_USER_ID + user);
}

/** The start of the day that was so many days ago, in the default time zone. */
export function midnightOf(daysAgo: number): number {
  return (Math.floor((Date.now() + UTC_OFFSET_MS) / DAY_MS) - daysAgo) * DAY_MS - UTC_OFFSET_MS;
}

/** The bytes that the producer would send. */
export function* messagesOf(events: Iterable<EventInput>): Iterable<Message> {
  for (const event of events) yield { reqId: event.reqId, bytes: encode(event, Date.now()).bytes };
}
