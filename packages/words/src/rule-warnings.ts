import type { Warning } from "@points-ledger/rules";
import { count, n, type Phrases, PLAIN_ENGLISH, type Reader, say } from "./reader.js";
import { labelOfKey } from "./rules.js";

/** Each follows the rule's name. */
const WARNINGS: Phrases<Warning> = {
  gives_zero: { en: () => "can never pay: it gives 0 points", zh: () => "永远不会发放积分：奖励为 0" },
  zero_limit: {
    en: ({ limit }, reader) => `can never pay: its ${labelOfKey(limit, reader).toLowerCase()} is 0`,
    zh: ({ limit }, reader) => `永远不会发放积分：${labelOfKey(limit, reader)}为 0`,
  },
  no_such_weekday: {
    en: () => "can never pay: none of the days that it allows is one of its days of the week",
    zh: () => "永远不会发放积分：它允许的日期里没有所选的星期",
  },
  all_excluded: {
    en: () => "can never pay: its conditions exclude every event",
    zh: () => "永远不会发放积分：它的条件排除了所有事件",
  },
  nothing_to_multiply: {
    en: () => "can never pay: the rules that it multiplies give nothing for the events that it is for",
    zh: () => "永远不会发放积分：对它适用的事件，作为基数的规则都不给积分",
  },
  dates_over: {
    en: () => "can never pay again: its days are over",
    zh: () => "不会再发放积分：活动日期已过",
  },
  spent: {
    en: ({ given, budget }) =>
      `stops at once: it has given ${count(given, "point")} already, so its budget of ${n(budget)} is spent`,
    zh: ({ given, budget }) => `会立即停发：它已发放 ${n(given)} 积分，${n(budget)} 的总预算已用完`,
  },
  odd_name: {
    en: ({ name }) =>
      `takes "${name}" as one name, with its spaces and punctuation. Unless events have exactly that, it can never match: list each name by itself`,
    zh: ({ name }) =>
      `把“${name}”连同空格和标点当作一个名称。除非事件里恰好这样写，否则永远匹配不上：请逐个列出名称`,
  },
  near_station: {
    en: ({ name, known }) =>
      `names the station ${name}, which can never match charges at ${known}: it must be written exactly so`,
    zh: ({ name, known }) => `中的站点 ${name} 永远匹配不上 ${known} 的充电：大小写和全半角必须一致`,
  },
  starts_again: {
    en: ({ was, given }) =>
      `starts again from 0: limits count by name, so the ${count(given, "point")} given as ${was} no longer count against them`,
    zh: ({ was, given }) =>
      `会从 0 重新累计：预算和上限按规则标识累计，以 ${was} 发放的 ${n(given)} 积分不再计入`,
  },
};

/** `called` is what the reader knows the rule as. */
export function describeWarning(
  warning: { kind: string; rule: string },
  reader: Reader = PLAIN_ENGLISH,
  called: string = warning.rule,
): string {
  const words = say(WARNINGS, warning as Warning, reader) ?? warning.kind;
  return { en: `${called === warning.rule ? called : `“${called}”`} ${words}`, zh: `“${called}”${words}` }[
    reader.language
  ];
}
