import type { Reader } from "@points-ledger/words";
import { useMemo } from "react";
import { useCaller } from "./caller";
import { language } from "./preferences";

export interface Formats extends Reader {
  number(value: number): string;
  signed(value: number): string;
  /** Exact: a decimal is never turned into a float. */
  amount(value: string): string;
  /** `2026-01-31 08:00:00` in the ledger's zone, as the command prints it. */
  time(iso: string): string;
  /** `2026-01-31`, in the ledger's zone. */
  today(): string;
  /** `5 minutes ago`, or `in 2 days`. */
  relative(iso: string, now?: number): string;
}

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function useFormats(): Formats {
  const locale = language.use();
  const { timeZone } = useCaller();
  return useMemo(() => {
    const money = new Intl.NumberFormat(locale, { minimumFractionDigits: 2, maximumFractionDigits: 20 });
    // Swedish happens to write dates as ISO 8601 does.
    const clock = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
    const distance = new Intl.RelativeTimeFormat(locale);
    return {
      language: locale === "en" ? "en" : "zh",
      number: new Intl.NumberFormat(locale).format,
      signed: new Intl.NumberFormat(locale, { signDisplay: "exceptZero" }).format,
      amount: (value) => money.format(value as `${number}`),
      time: (iso) => clock.format(new Date(iso)),
      today: () => clock.format().slice(0, 10),
      relative(iso, now = Date.now()) {
        const ms = Date.parse(iso) - now;
        const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= size) ?? ["second", 1_000];
        return distance.format(Math.trunc(ms / size), unit);
      },
    };
  }, [locale, timeZone]);
}
