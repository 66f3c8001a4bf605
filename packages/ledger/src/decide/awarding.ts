// Finds the rules that decide an earn, and gives them what they ask about the past.
import type { Earning } from "@points-ledger/events";
import type { Judgement, Occasion, Period, Rule, Rules } from "@points-ledger/rules";
import {
  awardsFor,
  correctionAt,
  dayNumberOf,
  obstacleInConditions,
  type Room,
  roomUnder,
  rulesOn,
  type Scope,
  scopesOf,
  versionAt,
  withBudgetsOf,
} from "@points-ledger/rules";
import { type Declined, declined } from "./cause.js";
import { isFailedAttempt } from "./counting.js";
import type { Reading } from "./needs.js";
import { importedName, standingName } from "./tallies.js";
import type { Turn } from "./turn.js";

/** What the rules award, and what an entry must keep for them to be applied to it again. It changes nothing. */
export function* judge(turn: Turn<Earning>): Reading<Judgement | Declined> {
  const { event, set, account, time } = turn;
  const { rulesAppliedAt, corrections = [], calendar } = turn.circumstances;
  const newest = rulesAppliedAt.length;
  // A correction of its time, or the version in force then, or else the next that knows its pay method or action.
  let rulesVersion = correctionAt(corrections, time, account.userId) ?? versionAt(rulesAppliedAt, time);
  let rules = yield* set.rules(rulesVersion);
  for (let unknown = unknownTo(rules, event); unknown; unknown = unknownTo(rules, event)) {
    if (rulesVersion === newest) return unknown;
    rulesVersion = rulesVersion < 0 ? versionAt(rulesAppliedAt, time) : rulesVersion + 1;
    rules = yield* set.rules(rulesVersion);
  }
  if (rulesVersion < newest) rules = withBudgetsOf(yield* set.rules(newest), rules);

  const { readsFirst, readsLocalTime, limited } = rulesOn(rules, event.type);
  const local = calendar.localTime(time);
  const first = readsFirst && account.tallies.total(standingName(event.type)) <= 0 && !isFailedAttempt(event);
  const occasion: Occasion = { event, time, local, first };
  const rooms = new Map<Rule, Room>();
  for (const rule of limited)
    if (!obstacleInConditions(rule, occasion)) rooms.set(rule, yield* roomOf(turn, rules, rule, occasion));
  return {
    rulesVersion,
    awards: awardsFor(rules, occasion, (rule) => rooms.get(rule) ?? { points: Infinity }, calendar),
    attributes: event.attributes,
    first: first || undefined,
    utcOffset: readsLocalTime ? local.utcOffset : undefined,
  };
}

/** Declines an event whose pay method or action the rules do not list. */
export function unknownTo(
  { payMethods, actions = [] }: Rules,
  { payMethod, action }: Occasion["event"],
): Declined | undefined {
  if (payMethod !== undefined && !payMethods.includes(payMethod))
    return declined("invalid", { kind: "unknown_pay_method", payMethod, known: payMethods });
  if (action !== undefined && !actions.includes(action))
    return declined("invalid", { kind: "unknown_action", action, known: actions });
  return undefined;
}

function* roomOf(turn: Turn<Earning>, rules: Rules, rule: Rule, occasion: Occasion): Reading<Room> {
  const { set, account, circumstances } = turn;
  const { name, oncePer, budget = 0 } = rule;
  if (oncePer && rule.on === "ACTION" && (yield* wasImported(turn, rules, rule, oncePer, occasion)))
    return { points: 0, limit: "oncePer" };
  const given: Partial<Record<Scope, number>> = {};
  for (const scope of scopesOf(rule)) {
    if (scope === "everybody") given[scope] = yield* set.ruleTotals.under(name, budget);
    else if (scope === "user") given[scope] = account.tallies.total(name);
    else
      given[scope] = yield* account.tallies.between(
        name,
        circumstances.calendar.spanOf(scope, occasion.local),
      );
  }
  return roomUnder(rule, (scope) => given[scope] as number);
}

/** Whether, in this period, an older system has paid for an action that the rule would have paid for. */
function* wasImported(
  { account: { tallies }, circumstances: { calendar } }: Turn<Earning>,
  { actions = [] }: Rules,
  rule: Rule,
  period: Period,
  occasion: Occasion,
): Reading<boolean> {
  for (const action of actions) {
    const name = importedName(action);
    if (tallies.total(name) <= 0) continue;
    if (obstacleInConditions(rule, { ...occasion, event: { ...occasion.event, action } })) continue;
    let [first, last] = period === "user" ? [0, Infinity] : calendar.spanOf(period, occasion.local);
    if (rule.when?.from) first = Math.max(first, dayNumberOf(rule.when.from));
    last = Math.min(last, dayNumberOf(rule.when?.until ?? "9999-12-31"));
    if ((yield* tallies.between(name, [first, last])) > 0) return true;
  }
  return false;
}
