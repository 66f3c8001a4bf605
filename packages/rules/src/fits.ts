// The event types on which each key of a rule means something.
import type { Earning } from "@points-ledger/events";
import type { ConditionName } from "./conditions.js";
import type { Rate } from "./rule.js";

export type Fits = "all" | Earning["type"][];

const WITH_AMOUNT: Fits = ["RECHARGE", "CHARGING"];

export const FITS: Record<ConditionName | keyof Rate, Fits> = {
  action: ["ACTION"],
  payMethod: ["CHARGING"],
  stationId: ["CHARGING"],
  from: "all",
  until: "all",
  weekdays: "all",
  hours: "all",
  minAmount: WITH_AMOUNT,
  attributes: "all",
  first: "all",
  points: "all",
  perAmount: WITH_AMOUNT,
  perKwh: ["CHARGING"],
};

export function fitsType(key: keyof typeof FITS, type: string): boolean {
  const fits = FITS[key];
  return fits === "all" || fits.some((fitting) => fitting === type);
}
