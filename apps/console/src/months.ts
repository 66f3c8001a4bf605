// A month is `2027-01`. These are sums on the calendar alone, so they are done in UTC whatever the ledger's zone.

export function isMonth(text: string): boolean {
  return /^[2-9]\d{3}-(0[1-9]|1[0-2])$/.test(text);
}

export function monthsAfter(month: string, count: number): string {
  const first = new Date(month);
  first.setUTCMonth(first.getUTCMonth() + count);
  return first.toISOString().slice(0, 7);
}

export function daysOf(month: string): string[] {
  const length = new Date(Date.parse(monthsAfter(month, 1)) - 1).getUTCDate();
  return Array.from({ length }, (_, index) => `${month}-${String(index + 1).padStart(2, "0")}`);
}

export function periodOf(month: string): { from: string; to: string } {
  return { from: `${month}-01`, to: daysOf(month).at(-1) as string };
}

export function nameOfMonth(month: string, locale: string): string {
  return new Date(month).toLocaleDateString(locale, { timeZone: "UTC", year: "numeric", month: "long" });
}
