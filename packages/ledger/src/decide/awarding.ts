// Gives the rules what they ask about the past: whether an event is the first, and what each rule has given before.
import type { Earning } from "@points-ledger/events";
import { awardsFor } from "../rules/awards.js";
import { rulesOn } from "../rules/by-type.js";
import { roomUnder, type Scope, scopesOf } from "../rules/limits.js";
import { obstacleInConditions } from "../rules/obstacle.js";
import type { Occasion } from "../rules/occasion.js";
import type { Rule } from "../rules/rule.js";
import type { Award, Counts, Detail } from "./facts.js";
import { countOf } from "./tallies.js";
import type { Turn } from "./turn.js";
import type { Planning } from "./types/index.js";

export function needsOfAwards(turn: Turn<Earning>): Planning | undefined {
  const { event, set, account, time, circumstances } = turn;
  const { limitedBeyondDay, readsFirst } = rulesOn(circumstances.rules, event.type);
  const local = circumstances.calendar.localTime(time);
  const mayApply = (rule: Rule): boolean =>
    !obstacleInConditions(rule, { event, time, local, first: false }) ||
    (readsFirst && !obstacleInConditions(rule, { event, time, local, first: true }));
  let readsTotals = readsFirst;
  for (const rule of limitedBeyondDay.filter(mayApply)) {
    for (const scope of scopesOf(rule)) {
      if (scope === "everybody") set.needs.ask("ruleTotal", rule.name);
      else if (scope === "user") readsTotals = true;
      else if (scope !== "day")
        set.tallies.askForDaysAround(
          account.userId,
          local.day,
          circumstances.calendar.daysOf(scope, local.day),
        );
    }
  }
  set.tallies.askForDay(account.userId, local.day);
  if (readsTotals && account.stored.seq === 0) account.mark({ totals: { awarded: [], standing: [] } });
  return readsTotals && !account.marks?.totals ? needsOfTotals(turn) : undefined;
}

/** Summed once, when a rule first asks. From then on the account carries its totals. */
function* needsOfTotals({ set, account }: Turn<Earning>): Planning {
  set.needs.ask("totals", account.userId);
  yield;
  account.mark({ totals: set.tallies.storedTotals(account.userId) });
}

/** What the rules in force award, and what an entry must keep for them to be applied to it again. It changes nothing. */
export function judge(turn: Turn<Earning>): Detail & { awards: Award[] } {
  const { event, time } = turn;
  const { rules, rulesVersion, calendar } = turn.circumstances;
  const { readsFirst, readsLocalTime } = rulesOn(rules, event.type);
  const local = calendar.localTime(time);
  const first = readsFirst && countOf(totalsOf(turn).standing, event.type) <= 0;
  const occasion: Occasion = { event, time, local, first };
  const roomOf = (rule: Rule) => roomUnder(rule, (scope) => givenBy(rule.name, scope, turn, local.day));
  return {
    rulesVersion,
    awards: awardsFor(rules, occasion, roomOf, calendar),
    attributes: event.attributes,
    first: first || undefined,
    utcOffset: readsLocalTime ? local.utcOffset : undefined,
  };
}

function givenBy(rule: string, scope: Scope, turn: Turn<Earning>, day: string): number {
  const { tallies } = turn.set;
  const { userId } = turn.account;
  if (scope === "everybody") return tallies.givenToEverybody(rule);
  if (scope === "user") return countOf(totalsOf(turn).awarded, rule);
  if (scope === "day") return countOf(tallies.ofDay(userId, day).awarded, rule);
  return tallies
    .ofDays(userId, turn.circumstances.calendar.daysOf(scope, day))
    .reduce((sum, { awarded }) => sum + countOf(awarded, rule), 0);
}

function totalsOf({ account }: Turn<Earning>): Counts {
  if (!account.marks?.totals) throw new Error(`the totals of user ${account.userId} were not asked for`);
  return account.marks.totals;
}
