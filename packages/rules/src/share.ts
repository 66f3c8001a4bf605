import Big from "big.js";

const Whole = Big();
Whole.DP = 0;
Whole.RM = Big.roundDown;

/** floor(points × part ÷ whole), exactly: in floating point, 19.99 × 100 is 1998.9999999999998. */
export function shareOf(points: number | string, part: string, whole: string): number {
  const product = new Whole(points).times(part);
  // Long division costs more than the rest of an award, and most rates are per one.
  return Number(whole === "1" ? product.round() : product.div(whole));
}
