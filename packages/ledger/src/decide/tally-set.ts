import type { Counts, RuleTotal, Tally } from "./facts.js";
import { Groups } from "./groups.js";
import type { Days, Needs } from "./needs.js";

/** In place of a day, on the sum of all of a user's tallies. */
export const EVER = "ever";

/** The part of a `WorkingSet` that says what the rules have given. */
export class TallySet {
  /** By day, then by user. */
  private readonly known = new Groups<Tally>();
  private readonly written = new Groups<Tally>();
  private readonly storedByRule = new Map<string, number>();
  private readonly addedByRule = new Map<string, number>();

  constructor(private readonly needs: Needs) {}

  add(tallies: Tally[] = [], ruleTotals: RuleTotal[] = []): void {
    for (const tally of tallies) this.known.put(tally.day, tally.userId, tally);
    for (const { rule, points } of ruleTotals) this.storedByRule.set(rule, points);
  }

  askForDay(userId: string, day: string): void {
    if (this.expect(userId, day)) this.needs.ask("tally", { userId, day });
  }

  /** `days` follow one another. They include `day`, which therefore needs no look-up of its own. */
  askForDaysAround(userId: string, day: string, days: string[]): void {
    this.expect(userId, day);
    this.needs.ask("tally", spanOf(userId, days));
  }

  ofDay(userId: string, day: string): Tally {
    const tally = this.known.get(day, userId);
    if (!tally) throw new Error(`the tally of user ${userId} for ${day} was not asked for`);
    return tally;
  }

  ofDays(userId: string, days: string[]): Tally[] {
    this.needs.require("tally", spanOf(userId, days));
    const tallies: Tally[] = [];
    for (const day of days) {
      const tally = this.known.get(day, userId);
      if (tally) tallies.push(tally);
    }
    return tallies;
  }

  /** As they were before the batch. */
  storedTotals(userId: string): Counts {
    this.needs.require("totals", userId);
    const { awarded = [], standing = [] } = this.known.get(EVER, userId) ?? {};
    return { awarded, standing };
  }

  put(tally: Tally): void {
    this.known.put(tally.day, tally.userId, tally);
    this.written.put(tally.day, tally.userId, tally);
  }

  givenToEverybody(rule: string): number {
    this.needs.require("ruleTotal", rule);
    return (this.storedByRule.get(rule) ?? 0) + (this.addedByRule.get(rule) ?? 0);
  }

  addToRule(rule: string, points: number): void {
    this.addedByRule.set(rule, (this.addedByRule.get(rule) ?? 0) + points);
  }

  /** The rules' totals are what the batch adds to them. */
  changes(): { tallies: Tally[]; ruleTotals: RuleTotal[] } {
    return {
      tallies: this.written.all(),
      ruleTotals: [...this.addedByRule].flatMap(([rule, points]) => (points === 0 ? [] : { rule, points })),
    };
  }

  /** The day is empty, unless a stored row comes to replace this one. False if it was known already. */
  private expect(userId: string, day: string): boolean {
    if (this.known.get(day, userId)) return false;
    this.known.put(day, userId, { userId, day, awarded: [], standing: [] });
    return true;
  }
}

function spanOf(userId: string, days: string[]): Days {
  return { userId, day: days[0] as string, through: days.at(-1) };
}
