// A day holds the entries written from the end of the day before until its own end.

import { epochMs, type Sql } from "@points-ledger/postgres";
import { addDays } from "@points-ledger/rules";
import { DateTime } from "luxon";

export interface Day {
  /** `2027-01-31` */
  day: string;
  endsAt: number;
}

export interface StoredDay extends Day {
  /** What was owed at its end. Null until it has been added up. */
  closing: number | null;
}

export function dayAt(time: number, zone: string): string {
  return DateTime.fromMillis(time, { zone }).toISODate() as string;
}

export function earlierOf(day: string, other: string): string {
  return day < other ? day : other;
}

function startOfDay(day: string, zone: string): number {
  return DateTime.fromISO(day, { zone }).toMillis();
}

/** The days from `first` to `last`. After a change of zone, none may end before `earliestEnd`. */
export function* daysIn(zone: string, first: string, last: string, earliestEnd = 0): Generator<Day> {
  for (let day = first; day <= last; day = addDays(day, 1))
    yield { day, endsAt: Math.max(startOfDay(addDays(day, 1), zone), earliestEnd) };
}

/** The days after the last closed one. Those whose end is stored keep it, whatever the zone is now. */
export class OpenDays {
  private readonly lastStored: Day | undefined;

  constructor(
    private readonly zone: string,
    private readonly lastClosed: Day | undefined,
    private readonly stored: Day[],
  ) {
    this.lastStored = stored.at(-1) ?? lastClosed;
  }

  /** For a closed day, the end of the last closed one. */
  endOf(name: string): number {
    const { zone, lastClosed, lastStored, stored } = this;
    if (lastClosed && name <= lastClosed.day) return lastClosed.endsAt;
    const inZone = startOfDay(addDays(name, 1), zone);
    if (!lastStored || name > lastStored.day) return Math.max(inZone, lastStored?.endsAt ?? inZone);
    // The first stored day has no start, so the days before it are empty.
    return stored.find(({ day }) => day === name)?.endsAt ?? 0;
  }

  /** Enough of them to cover these times. */
  between(first: number, last: number): Day[] {
    const { zone, lastStored, stored } = this;
    const from = lastStored ? addDays(lastStored.day, 1) : dayAt(first, zone);
    return [...stored, ...daysIn(zone, from, addDays(dayAt(last, zone), 2), lastStored?.endsAt)];
  }
}

/** `rest` follows FROM. */
export function storedDays(sql: Sql, rest: string, values?: unknown[]): Promise<StoredDay[]> {
  return sql.query(
    `SELECT to_char(day, 'YYYY-MM-DD') AS day, ${epochMs("ends_at")} AS "endsAt", closing FROM point_day ${rest}`,
    values,
  );
}

/** `ORDER BY day` would sort by the text that `storedDays` gives, which has no index. */
export const EARLIEST = "ORDER BY point_day.day LIMIT 1";
export const LATEST = "ORDER BY point_day.day DESC LIMIT 1";

/** The first day has no start. */
export function bound(time: number | undefined): Date | string {
  return time === undefined ? "-infinity" : new Date(time);
}
