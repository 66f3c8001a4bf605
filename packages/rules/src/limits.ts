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

interface Bound {
  limit: Limit;
  scope: Scope;
  /** Absent for `oncePer`, which any points use up. */
  cap?: number;
}

const known = new WeakMap<Rule, { bounds: Bound[]; scopes: Scope[] }>();

function limitsOf(rule: Rule): { bounds: Bound[]; scopes: Scope[] } {
  let limits = known.get(rule);
  if (!limits) {
    const caps = CAP_NAMES.filter((limit) => rule[limit] !== undefined);
    const bounds: Bound[] = caps.map((limit) => ({ limit, scope: CAPS[limit], cap: rule[limit] }));
    if (rule.oncePer) bounds.unshift({ limit: "oncePer", scope: rule.oncePer, cap: undefined });
    limits = { bounds, scopes: bounds.map(({ scope }) => scope) };
    known.set(rule, limits);
  }
  return limits;
}

/** Those that `roomUnder` may ask about. */
export function scopesOf(rule: Rule): Scope[] {
  return limitsOf(rule).scopes;
}

/** `given` answers what the rule has given in a scope, less what refunds have taken back. */
export function roomUnder(rule: Rule, given: (scope: Scope) => number): Room {
  let room: Room = { points: Infinity };
  for (const { limit, scope, cap } of limitsOf(rule).bounds) {
    const used = Math.max(given(scope), 0);
    const points = cap === undefined ? (used > 0 ? 0 : Infinity) : Math.max(cap - used, 0);
    if (points < room.points) room = { points, limit };
  }
  return room;
}
