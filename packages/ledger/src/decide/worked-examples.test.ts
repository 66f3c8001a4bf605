// The worked examples of docs/concepts.md, paying.md and rules.md, with their entries and balances.
import {
  add,
  capture,
  charging,
  deduct,
  gift,
  hold,
  ofOrder,
  on,
  perYuan,
  recharge,
  refund,
  refundOrder,
  rulesOf,
  table,
} from "../testing/stories.js";

const entries = (list: string) => ({ shows: { entries: list.split(", ") } });
const bonus = rulesOf(
  perYuan("RECHARGE"),
  "name: bonus, on: RECHARGE, when: { minAmount: 500 }, earn: { points: 200 }",
);

table([
  [
    "only the unspent part expires",
    [gift(100, 30), add(50), deduct(80), 31],
    50,
    entries("ADD 100, ADD 50, DEDUCT -80, EXPIRE -20"),
  ],
  [
    "a late spend restores what it would have used",
    [add(50), gift(100, 30), 31, on(29.5, deduct(80))],
    50,
    entries("ADD 50, ADD 100, EXPIRE -100, EXPIRE 80, DEDUCT -80"),
  ],
  [
    "a hold takes what there is, and its capture frees the rest",
    [add(3000), hold(5000, { upTo: true }), capture(2, 1800)],
    1200,
    entries("ADD 3000, HOLD -3000, CAPTURE 1200"),
  ],
  [
    "a whole order is refunded",
    [add(50), deduct(50, ofOrder), charging(21), refundOrder()],
    50,
    entries("ADD 50, DEDUCT -50, CHARGING 21, REFUND 50, REFUND -21"),
  ],
  [
    "refunds by amount take a recharge below its bonus",
    [recharge(600), refund(1, { amount: "99.50" }), refund(1, { amount: "0.60" })],
    499,
    { rules: bonus, ...entries("RECHARGE 800, REFUND -100, REFUND -201") },
  ],
  [
    "a refund of spent points leaves a debt",
    [add(100), deduct(80), refund(1)],
    -80,
    entries("ADD 100, DEDUCT -80, REFUND -100"),
  ],
  [
    "expired points are not taken twice",
    [gift(100, 30), deduct(30), 31, refund(1)],
    -30,
    entries("ADD 100, DEDUCT -30, EXPIRE -70, REFUND -30"),
  ],
  [
    "a spend's longest-lived points come back first",
    [gift(50, 30), gift(50, 120), deduct(80), 31, refund(3, { point: 40 })],
    50,
    entries("ADD 50, ADD 50, DEDUCT -80, REFUND 40, EXPIRE -10"),
  ],
  [
    "a refund changes which points a later spend took",
    [gift(100, 30), add(100), deduct(100), deduct(100), 31, refund(3)],
    100,
    entries("ADD 100, ADD 100, DEDUCT -100, DEDUCT -100, REFUND 100"),
  ],
]);
