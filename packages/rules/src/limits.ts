// The keys that cut a rule's award short, by what the rule has given before.
import type { Period, Rule } from "./rule.js";

/** Whose points count: one user's, in a period around the event, or everybody's for all time. */
export type Scope = Period | "everybody";

const CAPS = { dailyCap: "day", monthlyCap: "month", lifetimeCap: "user", budget: "everybody" } as const;
type Cap = keyof typeof CAPS;
export const CAP_NAMES = Object.keys(CAPS) as Cap[];

export type Limit = Cap | "oncePer";

/** The most that a rule may still give, and the key that says so. */
export interface Room {
  points: number;
  limit?: Limit;
}

/** Those that `roomUnder` may ask about. */
export function scopesOf(rule: Rule): Scope[] {
  const scopes = CAP_NAMES.filter((cap) => rule[cap] !== undefined).map((cap) => CAPS[cap]);
  return rule.oncePer ? [rule.oncePer, ...scopes] : scopes;
}

/** `given` answers what the rule has given in a scope, less what refunds have taken back. */
export function roomUnder(rule: Rule, given: (scope: Scope) => number): Room {
  if (rule.oncePer && given(rule.oncePer) > 0) return { points: 0, limit: "oncePer" };
  let room: Room = { points: Infinity };
  for (const limit of CAP_NAMES) {
    const cap = rule[limit];
    if (cap === undefined) continue;
    const points = Math.max(cap - Math.max(given(CAPS[limit]), 0), 0);
    if (points < room.points) room = { points, limit };
  }
  return room;
}
