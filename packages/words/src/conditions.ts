import type { ConditionName, Conditions, ConditionValues, Obstacle } from "@points-ledger/rules";
import { nameOfPayMethod } from "./names.js";
import { type Language, lookUp, type Phrases, type Reader, say, type Text } from "./reader.js";

interface ConditionWords<Value> {
  /** What it asks of an event. It follows "when" or "unless". */
  asks(value: Value, reader: Reader): string;
  /** Why the rule did not apply, when the condition stands under `when`. */
  unmet: string;
  /** What it looks at. It follows "excludes this", when the condition stands under `unless`. */
  subject: string;
}

const payMethods = (methods: string[], reader: Reader): string[] =>
  methods.map((method) => nameOfPayMethod(method, reader) ?? method);

const WEEKDAYS: Record<ConditionValues["weekdays"][number], Text> = {
  MON: { en: "Monday", zh: "周一" },
  TUE: { en: "Tuesday", zh: "周二" },
  WED: { en: "Wednesday", zh: "周三" },
  THU: { en: "Thursday", zh: "周四" },
  FRI: { en: "Friday", zh: "周五" },
  SAT: { en: "Saturday", zh: "周六" },
  SUN: { en: "Sunday", zh: "周日" },
};

const CONDITIONS: { [Name in ConditionName]: Record<Language, ConditionWords<ConditionValues[Name]>> } = {
  action: {
    en: {
      asks: (actions) => `the action is ${actions.join(" or ")}`,
      unmet: "it is for other actions",
      subject: "action",
    },
    zh: { asks: (actions) => `行为是 ${actions.join(" 或 ")}`, unmet: "行为不符", subject: "行为" },
  },
  payMethod: {
    en: {
      asks: (methods, reader) => `paid by ${payMethods(methods, reader).join(" or ")}`,
      unmet: "it is for other pay methods",
      subject: "pay method",
    },
    zh: {
      asks: (methods, reader) => `支付方式为${payMethods(methods, reader).join("或")}`,
      unmet: "支付方式不符",
      subject: "支付方式",
    },
  },
  stationId: {
    en: {
      asks: (ids) => `at station ${ids.join(" or ")}`,
      unmet: "it is for other stations",
      subject: "station",
    },
    zh: { asks: (ids) => `站点为 ${ids.join(" 或 ")}`, unmet: "站点不符", subject: "站点" },
  },
  minAmount: {
    en: {
      asks: (amount) => `the amount is at least ${amount}`,
      unmet: "the amount is below its minimum",
      subject: "amount",
    },
    zh: { asks: (amount) => `金额不低于 ${amount} 元`, unmet: "未达到最低金额", subject: "金额" },
  },
  hours: {
    en: { asks: (hours) => `the time is ${hours}`, unmet: "it is for other hours", subject: "hour" },
    zh: { asks: (hours) => `时段为 ${hours}`, unmet: "不在指定时段", subject: "时段" },
  },
  from: {
    en: { asks: (day) => `the date is ${day} or later`, unmet: "it had not begun", subject: "date" },
    zh: { asks: (day) => `日期不早于 ${day}`, unmet: "尚未开始", subject: "日期" },
  },
  until: {
    en: { asks: (day) => `the date is ${day} or earlier`, unmet: "it had ended", subject: "date" },
    zh: { asks: (day) => `日期不晚于 ${day}`, unmet: "已经结束", subject: "日期" },
  },
  weekdays: {
    en: {
      asks: (days) => `the day is ${days.map((day) => WEEKDAYS[day].en).join(" or ")}`,
      unmet: "it is for other days of the week",
      subject: "day of the week",
    },
    zh: {
      asks: (days) => `当天是${days.map((day) => WEEKDAYS[day].zh).join("或")}`,
      unmet: "不在每周的指定日",
      subject: "星期",
    },
  },
  attributes: {
    en: {
      asks: (wanted) =>
        Object.entries(wanted)
          .map(([name, values]) => `${name} is ${values.join(" or ")}`)
          .join(" and "),
      unmet: "it is for other attributes",
      subject: "attribute",
    },
    zh: {
      asks: (wanted) =>
        Object.entries(wanted)
          .map(([name, values]) => `属性 ${name} 为 ${values.join(" 或 ")}`)
          .join("，且"),
      unmet: "属性不符",
      subject: "属性",
    },
  },
  first: {
    en: {
      asks: (first) => `it is ${first ? "" : "not "}the user's first`,
      unmet: "it depends on whether the user has an earlier event of this type",
      subject: "first or later time",
    },
    zh: {
      asks: (first) => (first ? "为该用户的首次" : "不是该用户的首次"),
      unmet: "不符合是否首次的条件",
      subject: "次序（是否首次）",
    },
  },
};

/** One clause for each condition that is given, and one for both ends of the dates. */
export function describeConditions(conditions: Conditions, reader: Reader): string[] {
  const { from, until } = conditions;
  return (Object.keys(CONDITIONS) as ConditionName[]).flatMap(<Name extends ConditionName>(name: Name) => {
    if (from && until && name === "from") return [];
    if (from && until && name === "until")
      return [
        { en: `the date is ${from} to ${until}`, zh: `日期在 ${from} 至 ${until} 之间` }[reader.language],
      ];
    const value: ConditionValues[Name] | undefined = conditions[name];
    return value === undefined ? [] : [CONDITIONS[name][reader.language].asks(value, reader)];
  });
}

/** An entry written by a newer release may name a condition that this one does not know. */
const wordFor = (name: ConditionName, word: "unmet" | "subject", { language }: Reader): string =>
  lookUp(CONDITIONS, name)?.[language][word] ?? name;

const subjects = (names: ConditionName[], reader: Reader): string[] => [
  ...new Set(names.map((name) => wordFor(name, "subject", reader))),
];

/** Each follows the rule's name. The English also gives the key to look for in the rules file. */
export const OBSTACLES: Phrases<Obstacle> = {
  unmet: {
    en: ({ condition }, reader) =>
      `did not apply (when.${condition}): ${wordFor(condition, "unmet", reader)}`,
    zh: ({ condition }, reader) => `不适用：${wordFor(condition, "unmet", reader)}`,
  },
  excluded: {
    en: ({ conditions }, reader) =>
      `did not apply (unless.${conditions.join("+")}): it excludes this ${subjects(conditions, reader).join(" and ")}`,
    zh: ({ conditions }, reader) => `排除了该${subjects(conditions, reader).join("和")}`,
  },
  no_kwh: { en: () => "did not apply: the event has no kWh", zh: () => "不适用：事件没有电量" },
  nothing_to_share: {
    en: () => "did not apply (earn.of): the rules that it gives a share of gave nothing",
    zh: () => "不适用：作为基数的规则没有给出积分",
  },
};

export function nameOfWeekday(day: keyof typeof WEEKDAYS, { language }: Reader): string {
  return WEEKDAYS[day][language];
}

/** For somebody who does not read the file, so without its keys. */
export function describeObstacle(obstacle: { kind: string }, reader: Reader): string {
  return (say(OBSTACLES, obstacle as Obstacle, reader) ?? obstacle.kind).replace(/ \(.*?\):/, ":");
}
