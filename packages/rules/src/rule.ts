import type { Earning } from "@points-ledger/events";
import type { Conditions } from "./conditions.js";

export interface Rules {
  payMethods: string[];
  actions?: string[];
  rules: Rule[];
}

/** Decimals are text, so that they stay exact. */
export interface Rule {
  name: string;
  /** What users read. A file that gives one text gives it for both languages. */
  title?: { en: string; zh: string };
  on: Earning["type"];
  when?: Conditions;
  unless?: Conditions;
  earn: Rate | Multiple;
  oncePer?: Period;
  dailyCap?: number;
  monthlyCap?: number;
  lifetimeCap?: number;
  budget?: number;
  usableAfter?: Wait;
  expiresAfter?: Lifetime;
  expiresAtEndOf?: "month" | "year";
}

/** A rule as its file has it, where null stands for `usableAfter: 0 days` and `expiresAfter: never`. */
export interface WrittenRule extends Omit<Rule, "usableAfter" | "expiresAfter"> {
  usableAfter?: Wait | null;
  expiresAfter?: Lifetime | null;
}

export interface WrittenRules extends Omit<Rules, "rules"> {
  rules: WrittenRule[];
}

/** So many points each time, or for each amount or kWh. */
export interface Rate {
  points: string;
  perAmount?: string;
  perKwh?: string;
}

/** A share of what these earlier rules gave. */
export interface Multiple {
  times: string;
  of: string[];
}

/** The calendar period around an event. A week starts on Monday, and `user` is all of the user's time. */
export const PERIODS = ["day", "week", "month", "year", "user"] as const;
export type Period = (typeof PERIODS)[number];

export interface Lifetime {
  count: number;
  unit: "days" | "months" | "years";
}

export interface Wait {
  count: number;
  unit: "hours" | Lifetime["unit"];
}

/** Version 0, in force until a file is applied. */
export const DEFAULT_RULES_SOURCE = `payMethods: [BALANCE, WECHAT, ALIPAY, UNIONPAY, CARD]

rules:
  - name: recharge
    on: RECHARGE
    earn: { points: 1, perAmount: 1 }

  - name: charging
    on: CHARGING
    unless: { payMethod: [BALANCE] } # a balance earns when it is topped up
    earn: { points: 1, perAmount: 1 }

  - name: invite
    on: INVITE
    earn: { points: 50 }

  - name: verify
    on: VERIFY
    earn: { points: 100 }
`;
