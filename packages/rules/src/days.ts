// Sums on days such as `2027-01-31`. They need only the calendar, so they are done in UTC whatever the ledger's zone.

export const WEEKDAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"] as const;
export type Weekday = (typeof WEEKDAYS)[number];

const DAY_MS = 86_400_000;

export function dayNumberOf(day: string): number {
  return Date.parse(day) / DAY_MS;
}

export function addDays(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}

export function weekdayOf(day: string): Weekday {
  return WEEKDAYS.at(new Date(day).getUTCDay() - 1) as Weekday;
}

export function weekFrom(day: string): string[] {
  return WEEKDAYS.map((_, days) => addDays(day, days));
}
