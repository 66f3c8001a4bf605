import type { Fault, Mistake } from "@points-ledger/rules";
import { lookUp, type Phrase, type Phrases, PLAIN_ENGLISH, type Reader, say, type Text } from "./reader.js";

const fixed = (en: string, zh: string): Phrase<unknown> => ({ en: () => en, zh: () => zh });
const oneOf = (items: readonly string[], comma: string, or: string): string =>
  [items.slice(0, -1).join(comma), ...items.slice(-1)].filter(Boolean).join(or);
const quoted = (examples: string[]): string[] => examples.map((example) => `"${example}"`);

const MISALIGNED: Text = {
  en: "this line is not indented like the lines that it belongs with, or has a second colon that needs quotes",
  zh: "这一行的缩进与同级的行不一致，或一行里有两个冒号",
};

/** By the YAML parser's code. Its own messages are for those who know YAML's grammar. */
const SYNTAX: Record<string, Text> = {
  BAD_INDENT: MISALIGNED,
  BLOCK_AS_IMPLICIT_KEY: MISALIGNED,
  MULTILINE_IMPLICIT_KEY: {
    en: "a colon is missing, or the next line is indented too far",
    zh: "缺少冒号，或下一行缩进过多",
  },
  DUPLICATE_KEY: { en: "the same key is there twice", zh: "同一个键出现了两次" },
  MISSING_CHAR: {
    en: "a colon, a comma or a dash is missing, or the indent is wrong",
    zh: "缺少冒号、逗号或短横线，或缩进不对",
  },
  TAB_AS_INDENT: { en: "indent with spaces, not with a tab", zh: "缩进不能用 Tab，请用空格" },
  BAD_ALIAS: { en: "it has too many aliases of aliases", zh: "别名嵌套过多" },
  MULTIPLE_DOCS: { en: "a line of three dashes begins a second file", zh: "三个短横线的行会开始另一份文件" },
};
const OTHER_SYNTAX: Text = {
  en: "this line is not indented like the lines that it belongs with, or has a stray bracket or quote",
  zh: "这一行的缩进与同级的行不一致，或有多余的括号、引号",
};

/** Each follows the name of the key, unless it is about the file's syntax. */
const FAULTS: Phrases<Fault> = {
  not_yaml: {
    en: ({ code }) => `not valid YAML: ${(lookUp(SYNTAX, code) ?? OTHER_SYNTAX).en}`,
    zh: ({ code }) => `不是有效的 YAML：${(lookUp(SYNTAX, code) ?? OTHER_SYNTAX).zh}`,
  },
  not_closed: {
    en: ({ closer }) => `not valid YAML: a closing ${closer} is missing`,
    zh: ({ closer }) => `不是有效的 YAML：缺少结尾的 ${closer}`,
  },
  no_space: {
    en: ({ after }) => `not valid YAML: a space is missing after ${after}:`,
    zh: ({ after }) => `不是有效的 YAML：${after}: 的冒号后面要有一个空格`,
  },
  wide_character: {
    en: ({ character }) =>
      `not valid YAML: it has ${character.trim() ? `a full-width ${character}` : "a no-break or full-width space"} in place of the plain one`,
    zh: ({ character }) =>
      `不是有效的 YAML：请把${character.trim() ? `全角的“${character}”` : "全角或特殊的空格"}改成半角`,
  },
  unknown_alias: {
    en: ({ alias }) =>
      `*${alias} is an alias, and no &${alias} comes before it. If it is text, put it in quotes`,
    zh: ({ alias }) => `*${alias} 是别名，但前面没有 &${alias}。如果它是普通文字，请加上引号`,
  },
  alias_in_itself: {
    en: ({ alias }) => `*${alias} stands inside what it is an alias of`,
    zh: ({ alias }) => `*${alias} 不能出现在它所引用的内容之中`,
  },
  bad_merge: fixed(
    "<< must be followed by a mapping, or by an alias of one",
    "<< 后面必须是一组键值，或其别名",
  ),
  unknown_key: {
    en: ({ keys }) => `is not a known key; here there are ${keys.join(", ")}`,
    zh: ({ keys }) => `不是可用的键；此处可用 ${keys.join("、")}`,
  },
  not_a_mapping: {
    en: ({ keys }) => `must be a mapping with the keys ${keys.join(", ")}`,
    zh: ({ keys }) => `必须是一组键值，可用的键有 ${keys.join("、")}`,
  },
  not_one_of: {
    en: ({ choices }) => `must be ${oneOf(choices, ", ", " or ")}`,
    zh: ({ choices }) => `必须是 ${oneOf(choices, "、", " 或 ")}`,
  },
  not_like: {
    en: ({ examples }) => `must look like ${oneOf(quoted(examples), ", ", " or ")}`,
    zh: ({ examples }) => `的写法应如 ${oneOf(quoted(examples), "、", " 或 ")}`,
  },
  cannot_stand_beside: {
    en: ({ keys }) => `cannot stand beside ${keys.join(" or ")}: use two rules`,
    zh: ({ keys }) => `不能与 ${keys.join(" 或 ")} 同时使用：请拆成两条规则`,
  },
  not_listed: {
    en: ({ name, list }) => `names ${name}, which is not in ${list}`,
    zh: ({ name, list }) => `中的 ${name} 没有列在 ${list} 里`,
  },
  name_taken: {
    en: ({ name }) => `is ${name}, like an earlier rule's; caps count by name`,
    zh: ({ name }) => `与前面的规则重名（${name}）；上限是按名称累计的`,
  },
  no_such_rule: {
    en: ({ name }) => `names ${name}, and no rule has that name`,
    zh: ({ name }) => `引用了 ${name}，但没有这条规则`,
  },
  later_rule: {
    en: ({ name }) => `names ${name}, which must come earlier in the file than this rule`,
    zh: ({ name }) => `引用的 ${name} 必须写在本规则之前`,
  },
  named_twice: { en: ({ name }) => `names ${name} twice`, zh: ({ name }) => `重复引用了 ${name}` },
  rule_of_other_type: {
    en: ({ name, on, wanted }) => `names ${name}, which is on ${on}, not on ${wanted}`,
    zh: ({ name, on, wanted }) => `引用的 ${name} 针对 ${on} 事件，而不是 ${wanted}`,
  },
  wrong_type: {
    en: ({ fits, on }) => `applies only to ${fits.join(" and ")}, not to ${on}`,
    zh: ({ fits, on }) => `只适用于 ${fits.join(" 和 ")}，不适用于 ${on}`,
  },
  required: fixed("is required", "必须填写"),
  empty: fixed("is empty", "不能为空"),
  not_single: fixed("must be a single value", "只能是单个值"),
  not_a_name: fixed("must be 1 to 64 characters", "的长度须为 1 至 64 个字符"),
  not_a_number: fixed("must be a plain number, such as 10 or 0.5", "必须是数字，如 10 或 0.5"),
  zero: fixed("must be above 0", "必须大于 0"),
  not_whole: fixed("must be a whole number", "必须是整数"),
  fixed_fraction: fixed(
    "must be a whole number unless it is per amount or per kWh",
    "必须是整数，除非按金额或电量计算",
  ),
  not_a_day: fixed("must be a date such as 2027-01-31", "必须是日期，如 2027-01-31"),
  no_hours: fixed("must not start and end at the same time", "的起止时间不能相同"),
  too_long: fixed("must be at most 100 years", "不能超过 100 年"),
  comma: fixed("holds a comma: write a list as [A, B]", "含有逗号：列表请写成 [A, B]，并用半角逗号"),
  not_a_list: fixed("must be a list such as [A, B]", "必须是列表，如 [A, B]"),
  not_rules: fixed("must be a list of rules, each starting with a dash", "必须是规则列表，每条以短横线开头"),
  not_attributes: fixed("must be a mapping such as { tier: [GOLD] }", "必须是一组键值，如 { tier: [GOLD] }"),
  before_from: fixed("is before from", "早于 from"),
  no_actions: fixed(
    "is ACTION, but the file lists no actions: add a line such as actions: [check-in]",
    "为 ACTION，但文件没有列出任何行为：请加一行，如 actions: [check-in]",
  ),
  never_expires: fixed(
    "cannot stand beside expiresAfter: never. Remove one of the two",
    "不能与 expiresAfter: never 同时使用：请删去其中一项",
  ),
  silent_on_waiting: {
    en: ({ name }) =>
      `names ${name}, whose points are pending at first, and this rule does not say when its own are usable: ` +
      "give it a usableAfter too, or usableAfter: 0 days",
    zh: ({ name }) =>
      `引用的 ${name} 的积分要过一段时间才生效，而本规则没有写明生效时间：请同样写上 usableAfter；如需立即生效，请写 usableAfter: 0 days`,
  },
  silent_on_expiry: {
    en: ({ name }) =>
      `names ${name}, whose points expire, and this rule does not say when its own do: ` +
      "give it an expiry too, or expiresAfter: never",
    zh: ({ name }) =>
      `引用的 ${name} 的积分会过期，而本规则没有写明有效期：请同样写上有效期；如需永久有效，请写 expiresAfter: never`,
  },
  never_usable: {
    en: ({ day }) =>
      `is too long: points earned on a day such as ${day} could expire before they are usable. ` +
      "Give the rule an expiresAfter that is at least as long",
    zh: ({ day }) =>
      `过长：在 ${day} 这样的日期获得的积分，可能还没生效就已过期。请把 expiresAfter 设为不短于 usableAfter`,
  },
};

const OF_SYNTAX: Fault["kind"][] = [
  "not_yaml",
  "wide_character",
  "not_closed",
  "no_space",
  "unknown_alias",
  "alias_in_itself",
  "bad_merge",
];

/** Without its line. */
export function describeMistake(
  { key, fault }: { key: string | null; fault: { kind: string } },
  reader: Reader = PLAIN_ENGLISH,
): string {
  const words = say(FAULTS, fault as Fault, reader) ?? fault.kind;
  if (OF_SYNTAX.some((kind) => kind === fault.kind)) return words;
  return key === null ? { en: "the file ", zh: "文件" }[reader.language] + words : `${key} ${words}`;
}

/** In English, a line for each. */
export function listMistakes(mistakes: Mistake[]): string[] {
  return mistakes.map((mistake) => `line ${mistake.line}: ${describeMistake(mistake)}`);
}
