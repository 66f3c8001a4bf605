// How much of the past a draft needs, and in what order.
import { isDeepStrictEqual } from "node:util";
import { EARNING_TYPES, type Earning } from "@points-ledger/events";
import type { CorrectedSpan, Rules } from "@points-ledger/rules";
import { rulesOn, scopesOf } from "@points-ledger/rules";
import { DateTime } from "luxon";

type EarningType = Earning["type"];

/** The earns that are judged again. */
export interface Span extends CorrectedSpan {
  /**
   * In a correction, a refund frees room under a limit for all that follows its earn, and not only for what follows the
   * refund. And the earns of a closed account count as they were awarded, as they go on doing towards a budget.
   */
  isCorrection?: boolean;
}

export interface Plan extends Span {
  /** The names of the draft's rules whose limits depend on what they gave before. */
  limited: string[];
  /** The types whose earns count towards a limit or towards `first`, even if they happened on other days. */
  countedTypes: EarningType[];
  readsFirst: boolean;
  /** Nothing that happened earlier counts. 0 is all time. */
  since: number;
  /** The starts of the week, month and year that hold `start`, and 0. Earlier earns are summed between these. */
  boundaries: number[];
  /**
   * The types for which it must be worked out who gets the last of a budget. That takes all users' earns in the order
   * in which they were written. With none, users do not affect each other, and are taken one at a time.
   */
  contestedTypes: EarningType[];
}

/** `decidedBy` are the versions under which the span's earns were decided. */
export function planOf(draft: Rules, decidedBy: Rules[], span: Span, zone: string): Plan {
  const startOf = (unit: "day" | "week" | "month" | "year"): number =>
    DateTime.fromMillis(span.start, { zone }).startOf(unit).toMillis();
  const limited = EARNING_TYPES.flatMap((type) => rulesOn(draft, type).limited);
  const starts = limited
    .flatMap(scopesOf)
    .map((scope) => (scope === "user" || scope === "everybody" ? 0 : startOf(scope)));
  const firstTypes = EARNING_TYPES.filter((type) => rulesOn(draft, type).readsFirst);
  return {
    ...span,
    limited: limited.map(({ name }) => name),
    countedTypes: [...new Set([...firstTypes, ...limited.map(({ on }) => on)])],
    readsFirst: firstTypes.length > 0,
    since: firstTypes.length > 0 ? 0 : Math.min(span.start, ...starts),
    boundaries: [0, startOf("week"), startOf("month"), startOf("year")].sort((a, b) => a - b),
    contestedTypes: EARNING_TYPES.filter(
      (type) =>
        limited.some(({ on, budget }) => on === type && budget !== undefined) &&
        !decidedBy.every((rules) => decidesAlike(draft, rules, type)),
    ),
  };
}

function decidesAlike(draft: Rules, rules: Rules, type: EarningType): boolean {
  const untitled = (file: Rules): object[] => rulesOn(file, type).all.map(({ title: _, ...rule }) => rule);
  return (
    rules.payMethods.every((method) => draft.payMethods.includes(method)) &&
    (rules.actions ?? []).every((action) => draft.actions?.includes(action)) &&
    isDeepStrictEqual(untitled(draft), untitled(rules))
  );
}
