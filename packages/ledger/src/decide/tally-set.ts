import type { Counts, RuleTotal, Tally } from "./facts.js";
import { Groups } from "./groups.js";
import type { Needs } from "./needs.js";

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

  /** The day is empty, unless a stored row comes to replace this one. */
  askForDay(userId: string, day: string): void {
    if (this.known.get(day, userId)) return;
    this.known.put(day, userId, { userId, day, awarded: [], standing: [] });
    this.needs.ask("tally", { userId, day });
  }

  ofDay(userId: string, day: string): Tally {
    const tally = this.known.get(day, userId);
    if (!tally) throw new Error(`the tally of user ${userId} for ${day} was not asked for`);
    return tally;
  }

  /** `days` follow one another. */
  ofDays(userId: string, days: string[]): Tally[] {
    this.needs.require("tally", { userId, day: days[0] as string, through: days.at(-1) });
    return days.map((day) => this.known.get(day, userId)).filter((tally) => tally !== undefined);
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
}
