import { expect, test } from "vitest";
import { DAY, MemoryLedger, postingOf, START } from "../testing/memory-ledger.js";
import {
  add,
  capture,
  charging,
  day,
  deduct,
  gift,
  hold,
  http,
  on,
  perYuan,
  recharge,
  refund,
  refundOrder,
  release,
  rulesOf,
  table,
} from "../testing/stories.js";

const [freeze, unfreeze, close] = ["FREEZE", "UNFREEZE", "CLOSE"].map((type) => ({ type, note: "why" }));
const adjust = (point) => ({ type: "ADJUST", point, note: "why" });

table(
  [
    [
      "a frozen account spends nothing",
      [add(100), freeze, deduct(1), http(deduct(1)), hold(1, { upTo: true })],
      100,
      { unapplied: "3 refused,4 refused,5 refused" },
    ],
    [
      "not even by a spend that happened before, or was delayed",
      [add(100), deduct(5, { deliverAt: day(2) }), 1, freeze, on(0.5, deduct(1)), 3],
      100,
      { unapplied: "2 refused,4 refused" },
    ],
    [
      "all else goes on",
      [
        add(100),
        gift(7, 1),
        deduct(3),
        hold(30),
        hold(20),
        freeze,
        recharge(40),
        refund(3),
        capture(4, 1),
        release(5),
        adjust(-9),
        2,
      ],
      137,
    ],
    ["an UNFREEZE ends it", [add(100), freeze, unfreeze, deduct(30)], 70],
    [
      "unless it happened earlier",
      [add(100), 3, on(2, freeze), on(1, unfreeze), deduct(30)],
      100,
      { unapplied: "4 refused" },
    ],
    [
      "or at the same time",
      [add(100), 3, on(2, freeze), on(2, unfreeze), deduct(30)],
      100,
      { unapplied: "4 refused" },
    ],
    [
      "a FREEZE that its UNFREEZE overtook freezes nothing",
      [add(100), 3, on(2, unfreeze), on(1, freeze), deduct(30)],
      70,
    ],
    [
      "a CLOSE releases holds, and writes off the balance and the pending points for good",
      [gift(100, 5), hold(30), charging(40), close, 20],
      0,
      {
        shows: {
          held: 0,
          pending: 0,
          expiring: "",
          entries: ["ADD 100", "HOLD -30", "CHARGING 0", "RELEASE 30", "CLOSE -100"],
        },
      },
    ],
    [
      "and a debt",
      [add(10), adjust(-50), close],
      0,
      { shows: { entries: ["ADD 10", "ADJUST -50", "CLOSE 40"] } },
    ],
    ["whatever time it states", [add(10), 2, add(5), on(1, close)], 0],
    [
      "nothing brings a closed account back to life",
      [
        recharge(100),
        deduct(60),
        hold(10),
        close,
        add(5),
        on(0, add(5)),
        refund(2),
        refund(99),
        refundOrder(),
        charging(9, { payMethod: "NEW" }),
        adjust(8),
        adjust(-8),
        release(3),
        unfreeze,
        close,
      ],
      0,
      { shows: { pending: 0 } },
    ],
    [
      "and it spends nothing",
      [add(100), hold(10), close, unfreeze, deduct(0), hold(0), capture(2, 5)],
      0,
      { unapplied: "5 refused,6 refused,7 refused" },
    ],
  ],
  rulesOf(perYuan("RECHARGE"), perYuan("CHARGING", "usableAfter: 7 days")),
);

test("a refusal names the status, and a balance that is imported after the CLOSE is not credited", () => {
  const ledger = new MemoryLedger();
  const causeAfter = (event) =>
    ledger.post(
      [event, deduct(1)].map((it) => postingOf({ ...it, reqId: `${event.type} ${it.type}`, userId: "u" })),
    )[1].cause;
  expect([freeze, close].map(causeAfter)).toEqual([
    { kind: "frozen", userId: "u" },
    { kind: "closed", userId: "u" },
  ]);
  const opening = { kind: "opening", opening: { userId: "u", lasting: 5, dated: [[START + DAY, 7]] } };
  expect(ledger.post([opening, opening])).toMatchObject([
    { outcome: "applied", point: 0, balance: 0 },
    { outcome: "duplicate", balance: 0 },
  ]);
});
