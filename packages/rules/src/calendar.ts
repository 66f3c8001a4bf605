import { DateTime } from "luxon";
import { WEEKDAYS, type Weekday } from "./days.js";
import type { Period, Rule, Wait } from "./rule.js";

/** Whole days, each like 2027-01-31. Both are included. */
export interface DayRange {
  from: string;
  to: string;
}

export interface LocalTime {
  /** `2027-01-31` */
  day: string;
  /** The same day, counted from 1970. */
  dayNumber: number;
  /** `23:05` */
  clock: string;
  weekday: Weekday;
  /** In minutes. */
  utcOffset: number;
}

export function localTimeAt(time: number, utcOffset: number): LocalTime {
  const shifted = new Date(time + utcOffset * MINUTE_MS);
  const iso = shifted.toISOString();
  const weekday = WEEKDAYS.at(shifted.getUTCDay() - 1) as Weekday;
  const dayNumber = Math.floor(shifted.getTime() / DAY_MS);
  return { day: iso.slice(0, 10), dayNumber, clock: iso.slice(11, 16), weekday, utcOffset };
}

/** The numbers of a period's first and last days. */
export type Span = readonly [first: number, last: number];

/** Four years of hours. One zone lookup costs more than a decision, and a simulation asks in no order of time. */
const MOST_REMEMBERED = 35_000;
const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
const DAY_MS = 86_400_000;

/** Days and hours in `TIME_ZONE`. */
export class Calendar {
  private readonly minutes = new Map<number, LocalTime>();
  private readonly expiries = new WeakMap<Rule, Map<string, number>>();
  private readonly periods = {
    week: new Map<number, Span>(),
    month: new Map<number, Span>(),
    year: new Map<number, Span>(),
  };
  private readonly offsets = new Map<number, number>();
  private readonly waits = new WeakMap<Wait, Map<number, number>>();

  constructor(private readonly zone: string) {}

  localTime(time: number): LocalTime {
    const minute = Math.floor(time / MINUTE_MS);
    return this.minutes.get(minute) ?? remember(this.minutes, minute, localTimeAt(time, this.offsetAt(time)));
  }

  /** The period that holds this day. */
  spanOf(period: Exclude<Period, "user">, { day, dayNumber }: LocalTime): Span {
    if (period === "day") return [dayNumber, dayNumber];
    const byDay = this.periods[period];
    return byDay.get(dayNumber) ?? remember(byDay, dayNumber, spanAround(day, period));
  }

  /** The first instant after the last valid day of points that were earned on `day`. Undefined if they last. */
  expiry(day: string, rule: Rule): number | undefined {
    if (!rule.expiresAfter && !rule.expiresAtEndOf) return undefined;
    const byDay = mapOf(this.expiries, rule);
    return byDay.get(day) ?? remember(byDay, day, expiryIn(this.zone, day, rule));
  }

  /** Whole days, months and years later it is the same time of day, even if the clocks have changed. */
  after(time: number, wait: Wait): number {
    const waitFrom = (at: number): number =>
      DateTime.fromMillis(at, { zone: this.zone })
        .plus({ [wait.unit]: wait.count })
        .toMillis() - at;
    return time + byTheHour(mapOf(this.waits, wait), time, waitFrom);
  }

  private offsetAt(time: number): number {
    return byTheHour(this.offsets, time, (at) => DateTime.fromMillis(at, { zone: this.zone }).offset);
  }
}

/** `valueAt` changes only when the clocks or the date do, so what holds at both ends of an hour holds throughout. */
function byTheHour(known: Map<number, number>, time: number, valueAt: (time: number) => number): number {
  const hour = Math.floor(time / HOUR_MS);
  const value = known.get(hour) ?? remember(known, hour, throughout(hour, valueAt));
  return Number.isNaN(value) ? valueAt(time) : value;
}

function spanAround(day: string, period: Exclude<Period, "user">): Span {
  const first = DateTime.fromISO(day, { zone: "UTC" }).startOf(period);
  return [first.toMillis() / DAY_MS, first.plus({ [period]: 1 }).toMillis() / DAY_MS - 1];
}

function expiryIn(zone: string, day: string, { expiresAfter, expiresAtEndOf }: Rule): number {
  const { count = 0, unit = "days" } = expiresAfter ?? {};
  const period = expiresAtEndOf ?? "day";
  const lastDay = DateTime.fromISO(day, { zone }).plus({ [unit]: count });
  return lastDay
    .plus({ [period]: 1 })
    .startOf(period)
    .toMillis();
}

/** NaN if the value changes within that hour. */
function throughout(hour: number, valueAt: (time: number) => number): number {
  const first = valueAt(hour * HOUR_MS);
  return first === valueAt((hour + 1) * HOUR_MS - 1) ? first : Number.NaN;
}

function remember<Key, Value>(known: Map<Key, Value>, key: Key, value: Value): Value {
  if (known.size > MOST_REMEMBERED) known.clear();
  known.set(key, value);
  return value;
}

function mapOf<Owner extends object, Key>(
  maps: WeakMap<Owner, Map<Key, number>>,
  owner: Owner,
): Map<Key, number> {
  const map = maps.get(owner) ?? new Map<Key, number>();
  if (map.size === 0) maps.set(owner, map);
  return map;
}
