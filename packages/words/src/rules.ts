import type { Multiple, Rate, Rule, Wait } from "@points-ledger/rules";
import { describeConditions } from "./conditions.js";
import { count, n, type Phrase, type Reader, type Text } from "./reader.js";

/** The keys of a rule that say what users call it, when it gives, how much at most, and for how long. */
type Provisions = Required<Omit<Rule, "name" | "on" | "earn">>;

interface ProvisionWords<Value> {
  label: Text;
  clauses(value: Value, reader: Reader): string[];
  /** Shown when the rule leaves the key out, if that is worth saying. */
  absent?(rule: Partial<Provisions>): Text | undefined;
}

const oneClause =
  <Value>(phrase: Phrase<Value>) =>
  (value: Value, reader: Reader): string[] => [phrase[reader.language](value, reader)];

const CHINESE_UNITS = { hours: "小时", days: "天", months: "个月", years: "年" };

export function describeLength({ count: length, unit }: Wait, { language }: Reader): string {
  return { en: count(length, unit.slice(0, -1)), zh: `${length} ${CHINESE_UNITS[unit]}` }[language];
}

const DURATION: Phrase<Wait> = {
  en: (wait, reader) => `after ${describeLength(wait, reader)}`,
  zh: describeLength,
};

const PER_USER = oneClause<number>({
  en: (cap) => `${count(cap, "point")} per user`,
  zh: (cap) => `每位用户 ${n(cap)} 积分`,
});

const PROVISIONS: { [Key in keyof Provisions]: ProvisionWords<Provisions[Key]> } = {
  title: {
    label: { en: "Title", zh: "显示名称" },
    clauses: ({ en, zh }) => [en === zh ? en : `${en} / ${zh}`],
  },
  when: { label: { en: "When", zh: "适用条件" }, clauses: describeConditions },
  unless: { label: { en: "Unless", zh: "排除条件" }, clauses: describeConditions },
  oncePer: {
    label: { en: "At most", zh: "次数限制" },
    clauses: oneClause({
      en: (period) => (period === "user" ? "once per user" : `once a ${period} per user`),
      zh: (period) =>
        `每位用户${{ day: "每天", week: "每周", month: "每月", year: "每年", user: "仅限" }[period]}一次`,
    }),
  },
  dailyCap: { label: { en: "Daily cap", zh: "每日上限" }, clauses: PER_USER },
  monthlyCap: { label: { en: "Monthly cap", zh: "每月上限" }, clauses: PER_USER },
  lifetimeCap: { label: { en: "Lifetime cap", zh: "累计上限" }, clauses: PER_USER },
  budget: {
    label: { en: "Budget", zh: "总预算" },
    clauses: oneClause({
      en: (budget) => `${count(budget, "point")} for all users together`,
      zh: (budget) => `所有用户合计 ${n(budget)} 积分`,
    }),
  },
  usableAfter: {
    label: { en: "Usable", zh: "生效时间" },
    clauses: oneClause({ en: DURATION.en, zh: (wait, reader) => `${DURATION.zh(wait, reader)}后` }),
  },
  expiresAfter: {
    label: { en: "Expiry", zh: "有效期" },
    clauses: oneClause(DURATION),
    absent: (rule) => (rule.expiresAtEndOf ? undefined : { en: "never", zh: "永久有效" }),
  },
  expiresAtEndOf: {
    label: { en: "Good through", zh: "有效至" },
    clauses: oneClause({
      en: (period) => `the end of that ${period}`,
      zh: (period) => ({ month: "当月月底", year: "当年年底" })[period],
    }),
  },
};

export function labelOfKey(key: keyof Provisions, { language }: Reader): string {
  return PROVISIONS[key].label[language];
}

export interface Provision {
  label: string;
  /** They all hold together. */
  clauses: string[];
  /** False if this only says what happens in the key's absence. */
  stated: boolean;
}

/** Everything that a rule says besides its name, its type and what it earns. */
export function provisionsOf(rule: Partial<Provisions>, reader: Reader): Provision[] {
  const keys = Object.keys(PROVISIONS) as (keyof Provisions)[];
  return keys.flatMap(<Key extends keyof Provisions>(key: Key): Provision[] => {
    const { label, clauses, absent } = PROVISIONS[key];
    const value: Provisions[Key] | undefined = rule[key];
    const { language } = reader;
    if (value !== undefined)
      return [{ label: label[language], clauses: clauses(value, reader), stated: true }];
    const instead = absent?.(rule);
    return instead ? [{ label: label[language], clauses: [instead[language]], stated: false }] : [];
  });
}

type Rates = Omit<Required<Rate>, "points">;

/** What a rule's `points` are given for. A rule has at most one of these. */
const RATES: { [Key in keyof Rates]: Phrase<Rates[Key]> } = {
  perAmount: {
    en: (amount, reader) => `per ${reader.amount(amount)} paid`,
    zh: (amount, reader) => `每 ${reader.amount(amount)} 元`,
  },
  perKwh: { en: (kwh) => `per ${kwh} kWh`, zh: (kwh) => `每 ${kwh} 度电` },
};

/** Undefined for a fixed award. */
export function describeRate(earn: Partial<Rates>, reader: Reader): string | undefined {
  return (Object.keys(RATES) as (keyof Rates)[]).flatMap(<Key extends keyof Rates>(key: Key) => {
    const value: Rates[Key] | undefined = earn[key];
    return value === undefined ? [] : [RATES[key][reader.language](value, reader)];
  })[0];
}

const EARN: Phrase<{ points: string; rate?: string }> = {
  en: ({ points, rate = "each time" }) => `${points} ${points === "1" ? "point" : "points"} ${rate}`,
  zh: ({ points, rate = "每次" }) => `${rate}得 ${points} 积分`,
};

/** `times` counts only the extra points, and people speak of the total. It is added as text, so that it stays exact. */
export function totalOfTimes(times: string): string {
  return times.replace(/^\d{1,12}(?=$|\.)/, (whole) => String(Number(whole) + 1));
}

const MULTIPLE: Phrase<Multiple> = {
  en: ({ times, of }) =>
    `${totalOfTimes(times)} × in all on the points of ${of.map((rule) => `“${rule}”`).join(" and ")}`,
  zh: ({ times, of }) =>
    `${of.map((rule) => `“${rule}”`).join("和")}的积分合计按 ${totalOfTimes(times)} 倍发放`,
};

/** `called` gives the name to use for another rule. */
export function describeEarn(
  earn: Rule["earn"],
  reader: Reader,
  called: (rule: string) => string = String,
): string {
  if ("of" in earn) return MULTIPLE[reader.language]({ ...earn, of: earn.of.map(called) }, reader);
  return EARN[reader.language]({ points: earn.points, rate: describeRate(earn, reader) }, reader);
}
