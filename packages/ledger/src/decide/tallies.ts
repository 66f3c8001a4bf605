import type { PagedList, Reading } from "@points-ledger/balance";

/** What was counted under one name for the events of one day. Days count from 1970, and the name is its place in `names`. */
export type DayTally = [day: number, name: number, count: number];

/**
 * What limits go by: what each rule has given one user, and how many of their earns stand, both net of refunds. All is
 * counted whatever the rules say, since a rule may be given a limit later.
 */
export class Tallies {
  constructor(
    /** Those of rules, and those that `standingName` and `importedName` give. */
    readonly names: string[],
    readonly totals: number[],
    readonly days: PagedList<DayTally>,
  ) {}

  total(name: string): number {
    const place = this.names.indexOf(name);
    return place < 0 ? 0 : (this.totals[place] as number);
  }

  /** Both days are included. */
  *between(name: string, [first, last]: readonly [number, number]): Reading<number> {
    const place = this.names.indexOf(name);
    const days = place < 0 ? [] : yield* this.days.between([first, 0], [last + 1, 0]);
    return days.reduce((sum, day) => sum + (day[1] === place ? day[2] : 0), 0);
  }

  /** Gives the name's place. */
  addToTotal(name: string, count: number): number {
    let place = this.names.indexOf(name);
    if (place < 0) place = this.names.push(name) - 1;
    this.totals[place] = (this.totals[place] ?? 0) + count;
    return place;
  }

  /** A day's count may go below zero, if `TIME_ZONE` has changed since the earn. The total stays right. */
  add(name: string, day: number, count: number): Reading<number> {
    return this.days.add([day, this.addToTotal(name, count), count]);
  }
}

// A rule's name has no control character, so these are never taken for one. Both spellings are stored.

export function isRuleName(name: string): boolean {
  return name >= " ";
}

/** It counts the earns of a type that have not been refunded in full. */
export function standingName(type: string): string {
  return `\t${type}`;
}

/** It counts the points that an older system paid for an action. */
export function importedName(action: string): string {
  return `\n${action}`;
}
