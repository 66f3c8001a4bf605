// What the ledger's tallies would have held under a draft, for the users whose earns are still being read.
import type { Calendar, LocalTime, Rules } from "@points-ledger/rules";
import { type Scope, scopesOf } from "@points-ledger/rules";

/** Each takes about 200 bytes. Only a contested budget needs more than one at a time. */
const MOST_USERS_AT_ONCE = 1_000_000;

export class PeriodTooLongError extends Error {
  override name = "PeriodTooLongError";
}

export class SimulatedTallies {
  private readonly scopes: Map<string, Scope[]>;
  private readonly toEverybody = new Map<string, number>();
  /** Pairs of a key and its count, in one flat list: a map for each user would take three times the memory. */
  private readonly ofUsers = new Map<string, number[]>();
  private readonly keys = new Map<string, number>();

  constructor(
    draft: Rules,
    private readonly calendar: Calendar,
  ) {
    this.scopes = new Map(draft.rules.map((rule) => [rule.name, [...new Set(scopesOf(rule))]]));
  }

  /** The scopes in which the draft limits the rule of this name. */
  scopesOf(rule: string): Scope[] {
    return this.scopes.get(rule) ?? [];
  }

  given(userId: string, rule: string, scope: Scope, day: LocalTime): number {
    if (scope === "everybody") return this.toEverybody.get(rule) ?? 0;
    return this.count(userId, this.nameOf(rule, scope, day));
  }

  give(userId: string, rule: string, scope: Scope, day: LocalTime, points: number): void {
    if (scope === "everybody") this.giveEverybody(rule, points);
    else this.add(userId, this.nameOf(rule, scope, day), points);
  }

  giveEverybody(rule: string, points: number): void {
    this.toEverybody.set(rule, (this.toEverybody.get(rule) ?? 0) + points);
  }

  standing(userId: string, type: string): number {
    return this.count(userId, type);
  }

  addStanding(userId: string, type: string, earns: number): void {
    this.add(userId, type, earns);
  }

  forget(userId: string): void {
    this.ofUsers.delete(userId);
  }

  private nameOf(rule: string, scope: Exclude<Scope, "everybody">, day: LocalTime): string {
    return `${scope} ${scope === "user" ? "" : this.calendar.spanOf(scope, day)[0]} ${rule}`;
  }

  private count(userId: string, name: string): number {
    const pairs = this.ofUsers.get(userId) ?? [];
    return pairs[placeOf(pairs, this.keys.get(name)) + 1] ?? 0;
  }

  private add(userId: string, name: string, count: number): void {
    if (count === 0) return;
    const key = this.keys.get(name) ?? this.keys.size;
    this.keys.set(name, key);
    const pairs = this.ofUsers.get(userId) ?? [];
    const place = placeOf(pairs, key);
    if (place >= 0) pairs[place + 1] = (pairs[place + 1] as number) + count;
    // Unlike push, concat leaves no spare room.
    else this.ofUsers.set(userId, pairs.concat(key, count));
    if (this.ofUsers.size > MOST_USERS_AT_ONCE)
      throw new PeriodTooLongError(
        `over ${MOST_USERS_AT_ONCE.toLocaleString("en")} users at once compete for a budget: simulate fewer days`,
      );
  }
}

/** -2 if the key is not there. */
function placeOf(pairs: number[], key: number | undefined): number {
  let place = pairs.length - 2;
  while (place >= 0 && pairs[place] !== key) place -= 2;
  return place;
}
