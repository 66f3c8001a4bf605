// Puts past earns before the ledger's own decisions, with a draft in place of the rules.

import { pointsIn } from "@points-ledger/balance";
import type { Award, Calendar, Judgement, Rule, Rules } from "@points-ledger/rules";
import {
  awardsFor,
  type Occasion,
  obstacleInConditions,
  occasionOf,
  roomUnder,
  rulesOn,
  type Scope,
} from "@points-ledger/rules";
import { unknownTo } from "../decide/awarding.js";
import { isFailedAttempt, stands } from "../decide/counting.js";
import { sharesOf } from "../decide/credit.js";
import type { Entry } from "../decide/facts.js";
import { total } from "../decide/refunds/kept.js";
import { excessIn } from "../decide/types/earn.js";
import { isRefundOf01 } from "../older/details.js";
import type { PastEarn, PastRow } from "./past.js";
import type { Plan } from "./plan.js";
import { takenBy } from "./refunds.js";
import { SimulatedTallies } from "./tallies.js";

/** Points as they were, and as they would have been under the draft. */
export interface Comparison {
  before: number;
  after: number;
}

export class Replay {
  events = 0;
  /** Those that the draft would not have applied. */
  declined = 0;
  readonly awarded: Map<string, Comparison>;
  readonly takenBack: Comparison = { before: 0, after: 0 };
  private readonly tallies: SimulatedTallies;
  /** What each refund frees, by user and then by its seq, from when its earn is read until its own place comes. */
  private readonly refundsToCome = new Map<string, Map<number, () => void>>();

  constructor(
    private readonly draft: Rules,
    private readonly plan: Plan,
    private readonly calendar: Calendar,
    private readonly onJudged?: (past: PastEarn, judgement: Omit<Judgement, "rulesVersion">) => void,
  ) {
    this.awarded = new Map(draft.rules.map(({ name }) => [name, { before: 0, after: 0 }]));
    this.tallies = new SimulatedTallies(draft, calendar);
  }

  /** `versions` has the rules that decided the row, if it is an earn that has refunds. */
  take(row: PastRow, versions: Map<number | undefined, Rules>): void {
    const { tallies } = this;
    const { userId } = row;
    switch (row.kind) {
      case "earn":
        this.takeEarn(row, versions.get(row.detail?.rulesVersion));
        break;
      case "refund":
        this.refundsToCome.get(userId)?.get(row.seq)?.();
        this.refundsToCome.get(userId)?.delete(row.seq);
        break;
      case "givenToUser":
        this.give(row, [{ rule: row.type, points: row.point }], "everybody");
        break;
      case "givenToEverybody":
        tallies.giveEverybody(row.type, row.point);
        break;
      case "standing":
        tallies.addStanding(userId, row.type, row.point);
        break;
    }
    if (!row.isLast) return;
    tallies.forget(userId);
    this.refundsToCome.delete(userId);
  }

  private takeEarn(past: PastEarn, ownRules: Rules | undefined): void {
    const { userId, type, refunds, isJudged, isCorrected } = past;
    if (isJudged) this.addUp("before", past, ownRules);
    const earn = isJudged ? this.judge(past) : past;
    if (!earn) return;
    const rules = isJudged ? this.draft : ownRules;
    const taken = isJudged ? this.addUp("after", earn, rules) : undefined;

    const shares = sharesOf(earn);
    const countStanding = (earns: number): void => {
      if (this.plan.readsFirst) this.tallies.addStanding(userId, type, earns);
    };
    this.give(earn, shares);
    countStanding(Number(stands(earn)));
    if (type === "ACTION" && earn.detail?.imported) this.useUpOnce(earn);
    if (!refunds) return;

    const toCome = this.refundsToCome.get(userId) ?? new Map();
    this.refundsToCome.set(userId, toCome);
    const { eventTime } = past;
    for (const [index, points] of (
      taken ?? takenBy(refunds, earn, rules, this.calendar, isCorrected)
    ).entries()) {
      const { seq, detail } = refunds[index] as (typeof refunds)[number];
      const freed = shares.map(({ rule }, share) => ({ rule, points: -(points[share] as number) }));
      const endsIt = stands(earn, refunds[index - 1]?.detail.refunded) && !stands(earn, detail.refunded);
      // Under 0.1 a refund left the day's cap used up.
      const except = isRefundOf01(detail) ? "day" : undefined;
      const free = (): void => {
        this.give({ userId, eventTime }, freed, except);
        if (endsIt) countStanding(-1);
      };
      if (this.plan.isCorrection) free();
      else toCome.set(seq, free);
    }
  }

  /** An action that an older system paid for counts for the `oncePer` of the draft's rules that would have paid for it. */
  private useUpOnce(earn: PastEarn): void {
    const occasion = occasionOf(earn, this.calendar);
    for (const rule of rulesOn(this.draft, "ACTION").limited)
      if (rule.oncePer && !obstacleInConditions(rule, occasion))
        this.tallies.give(earn.userId, rule.name, rule.oncePer, occasion.local, 1);
  }

  /** The entry that the draft would have written, if any. */
  private judge(past: PastEarn): PastEarn | undefined {
    const { draft, calendar, tallies } = this;
    const occasion = occasionOf(past, calendar);
    const { event, local } = occasion;
    occasion.first =
      rulesOn(draft, event.type).readsFirst &&
      tallies.standing(past.userId, event.type) <= 0 &&
      !isFailedAttempt(event);
    const roomOf = (rule: Rule) => roomUnder(rule, (scope) => this.given(past, occasion, rule, scope));
    const awards = unknownTo(draft, event) ? undefined : awardsFor(draft, occasion, roomOf, calendar);
    this.events++;
    if (!awards || excessIn(pointsIn(awards))) {
      this.declined++;
      return undefined;
    }
    const detail = {
      awards,
      attributes: event.attributes,
      first: occasion.first || undefined,
      utcOffset: local.utcOffset,
    };
    this.onJudged?.(past, detail);
    return { ...past, detail };
  }

  private given(past: PastEarn, { event, local }: Occasion, rule: Rule, scope: Scope): number {
    if (scope !== "everybody" || this.plan.contestedTypes.includes(event.type))
      return this.tallies.given(past.userId, rule.name, scope, local);
    // The same rules would run out of budget at the same earns. Times do not tell which of two earns that raced for
    // the last points came first, but their entries do.
    const award = past.detail?.awards?.find((award) => award.rule === rule.name);
    return award?.limit === "budget" ? (rule.budget as number) - award.points : 0;
  }

  private give(
    { userId, eventTime }: Pick<Entry, "userId" | "eventTime">,
    awards: Partial<Award>[],
    except?: Scope,
  ): void {
    for (const { rule = "", points = 0 } of awards)
      for (const scope of this.tallies.scopesOf(rule))
        if (scope !== except)
          this.tallies.give(userId, rule, scope, this.calendar.localTime(eventTime), points);
  }

  /** Adds the earn's awards and refunds to one side of the result, and returns what each refund took. */
  private addUp(side: keyof Comparison, earn: PastEarn, rules: Rules | undefined): number[][] {
    for (const { rule, points } of earn.detail?.awards ?? []) {
      const sums = this.awarded.get(rule) ?? { before: 0, after: 0 };
      sums[side] += points;
      this.awarded.set(rule, sums);
    }
    const taken = earn.refunds
      ? takenBy(earn.refunds, earn, rules, this.calendar, side === "after" || earn.isCorrected)
      : [];
    this.takenBack[side] += total(taken.flat());
    return taken;
  }
}
