import type { Limit } from "./limits.js";

export interface Award {
  rule: string;
  points: number;
  /** What it would have been without its limit. */
  beforeCap?: number;
  /** The key that cut it short. 0.1 had only `dailyCap`, and did not say so. */
  limit?: Limit;
  /** Its points are pending until then. */
  usableAt?: number;
  expiresAt?: number;
}

/** What the rules made of an earn, and all that they need to be applied to it again. */
export interface Judgement {
  rulesVersion: number;
  awards: Award[];
  attributes?: Record<string, string>;
  /** The user had no other event of this type. Only if a rule tests that. */
  first?: true;
  /** Of `TIME_ZONE` at the event's time, in minutes. Only if a rule tests the day or the hour. */
  utcOffset?: number;
}
