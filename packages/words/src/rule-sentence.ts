import type { Conditions, Rule } from "@points-ledger/rules";
import { describeConditions } from "./conditions.js";
import { n, type Phrase, type Reader, type Text } from "./reader.js";
import { describeEarn, describeLength, describeRate, provisionsOf } from "./rules.js";

/** A rule may name thousands. */
const MOST_STATIONS_NAMED = 8;

const EVENTS: Record<Rule["on"], Text> = {
  CHARGING: { en: "A charge", zh: "每次充电" },
  RECHARGE: { en: "A recharge", zh: "每次充值" },
  INVITE: { en: "An invite", zh: "每邀请一位好友" },
  VERIFY: { en: "A verification", zh: "完成认证" },
  ACTION: { en: "An action", zh: "每完成一次任务" },
};

interface Parts {
  rule: Rule;
  earns: string;
  when: string[];
  unless: string[];
  limits: { label: string; clause: string }[];
}

const SENTENCE: Phrase<Parts> = {
  en({ rule, earns, when, unless, limits }, reader) {
    const { usableAfter, expiresAfter, expiresAtEndOf } = rule;
    const lifetime = expiresAfter && `after ${describeLength(expiresAfter, reader)}`;
    const end = expiresAtEndOf && `at the end of ${lifetime ? "that" : "the"} ${expiresAtEndOf}`;
    return [
      `${EVENTS[rule.on].en} earns ${earns}`,
      when.length > 0 && ` when ${when.join(" and ")}`,
      unless.length > 0 && `, unless ${unless.join(" and also ")}`,
      ...limits.map(({ label, clause }) => `. ${label}${label === "At most" ? "" : ":"} ${clause}`),
      ". The points ",
      usableAfter && `are usable after ${describeLength(usableAfter, reader)}, and `,
      lifetime || end ? `expire ${[lifetime, end].filter(Boolean).join(", ")}.` : "never expire.",
    ]
      .filter(Boolean)
      .join("");
  },
  zh({ rule, earns, when, unless, limits }, reader) {
    const { usableAfter, expiresAfter, expiresAtEndOf } = rule;
    const lifetime = expiresAfter ? ` ${describeLength(expiresAfter, reader)}后` : "";
    const end = expiresAtEndOf
      ? `${lifetime && "的"}${{ month: "当月月底", year: "当年年底" }[expiresAtEndOf]}`
      : "";
    return [
      `${EVENTS[rule.on].zh}，`,
      when.length > 0 && `若${when.join("，且")}，`,
      earns,
      unless.length > 0 && `；但若${unless.join("，且")}，则不适用`,
      ...limits.map(({ label, clause }) => `。${label}：${clause}`),
      "。积分",
      usableAfter && ` ${describeLength(usableAfter, reader)}后生效，`,
      lifetime || end ? `在${lifetime}${end}过期。` : "永久有效。",
    ]
      .filter(Boolean)
      .join("");
  },
};

/** All that a rule does, for somebody who has not seen the file. `called` gives the name to use for another rule. */
export function describeRule(rule: Rule, reader: Reader, called: (rule: string) => string): string {
  const { earn, oncePer, dailyCap, monthlyCap, lifetimeCap, budget } = rule;
  const isFixed = !("of" in earn) && describeRate(earn, reader) === undefined;
  const clausesOf = (conditions: Conditions = {}): string[] =>
    describeConditions({ ...conditions, stationId: abridged(conditions.stationId, reader) }, reader);
  const earns = describeEarn(earn, reader, called);
  return SENTENCE[reader.language](
    {
      rule,
      // The sentence has said "each" already.
      earns: isFixed ? earns.replace(/ each time$|^每次/, "") : earns,
      when: clausesOf(rule.when),
      unless: clausesOf(rule.unless),
      limits: provisionsOf({ oncePer, dailyCap, monthlyCap, lifetimeCap, budget }, reader)
        .filter(({ stated }) => stated)
        .map(({ label, clauses }) => ({ label, clause: clauses.join() })),
    },
    reader,
  );
}

function abridged(stations: string[] | undefined, { language }: Reader): string[] | undefined {
  if (!stations || stations.length <= MOST_STATIONS_NAMED) return stations;
  const more = n(stations.length - MOST_STATIONS_NAMED + 1);
  return [
    ...stations.slice(0, MOST_STATIONS_NAMED - 1),
    { en: `${more} others`, zh: `其他 ${more} 个站点` }[language],
  ];
}
