import { addDays, isSame } from "@points-ledger/rules/edit";
import type { Draft } from "../../api-types";

/** For a rule with no last day. Whole weeks, so that each day of the week weighs the same. */
const USUAL_DAYS = 28;
const MOST_DAYS = 364;

const onlyIn = (one: Draft, other: Draft): Draft["rules"] =>
  one.rules.filter((rule) => !other.rules.some((twin) => isSame(twin, rule)));

/** The days to come on which the draft differs from the rules in force: those that it takes from a rule, too. */
export function daysOfChange(draft: Draft, inForce: Draft, today: string): { from: string; to: string } {
  const spans = [...onlyIn(draft, inForce), ...onlyIn(inForce, draft)].flatMap(
    ({ when: { from: first = today, until } = {} }) => {
      const from = first > today ? first : today;
      return until && until < today ? [] : { from, to: until ?? addDays(from, USUAL_DAYS - 1) };
    },
  );
  const from = spans.map(({ from }) => from).toSorted()[0] ?? today;
  const last =
    spans
      .map(({ to }) => to)
      .toSorted()
      .at(-1) ?? addDays(from, USUAL_DAYS - 1);
  return { from, to: [last, addDays(from, MOST_DAYS - 1)].toSorted()[0] as string };
}
