// Worked by hand: what a customer would expect of caps, `oncePer`, `first` and budgets, and of their refunds.

import { parseRules } from "@points-ledger/rules";
import { describe, expect, test } from "vitest";
import { skippedBy } from "../reads/in-full.js";
import { MemoryLedger, postingOf } from "../testing/memory-ledger.js";

const file = (...rules) =>
  `payMethods: [CARD]\nactions: [a, b]\nrules:\n${rules.map((rule) => `  - { ${rule} }\n`).join("")}`;
const base = (more = "") => `name: base, on: CHARGING, earn: { points: 1, perAmount: 1 }, ${more}`;
const bonus = (more) => `name: bonus, on: CHARGING, earn: { points: 200 }, ${more}`;
const FIRST = bonus("when: { first: true }");
const once = (period) =>
  `name: once, on: ACTION, when: { action: a }, earn: { points: 5 }, oncePer: ${period}`;

const charge = (amount, on, more) => ({ type: "CHARGING", amount, payMethod: "CARD", on, ...more });
const act = (on, action = "a") => ({ type: "ACTION", action, on });
const refund = (step, part = { all: true }, more = {}) => ({
  type: "REFUND",
  refReqId: `r${step}`,
  ...part,
  ...more,
});
const other = { userId: "other" };

/** A step is an event, or new rules that decide all later steps. `on` is a day of 2027, in which 1 March is a Monday. */
function run(rules, steps, together) {
  const ledger = new MemoryLedger(rules);
  ledger.now = Date.UTC(2030, 0);
  ledger.maxEventAge = Infinity;
  const outcomes = [];
  const batch = [];
  const post = () => outcomes.push(...ledger.post(batch.splice(0)));
  for (const [place, step] of steps.entries()) {
    if (typeof step === "string" || !together) post();
    if (typeof step === "string") {
      ledger.applyRules(step, 0);
      continue;
    }
    const { on = "03-01", ...fields } = step;
    const occurredAt =
      fields.type === "REFUND" ? ledger.now : `${on.length > 5 ? on : `2027-${on}`} 12:00:00`;
    batch.push(postingOf({ reqId: `r${place}`, userId: "u", orderNo: `o${place}`, occurredAt, ...fields }));
  }
  post();
  return { ledger, points: outcomes.map(({ outcome, point }) => (outcome === "applied" ? point : outcome)) };
}

describe.each([
  ["one by one", false],
  ["in one batch", true],
])("%s", (_, together) => {
  test.each([
    [
      "a monthly cap goes by the event's own month",
      file(base("monthlyCap: 100")),
      [
        charge(70, "03-01"),
        charge(70, "04-01"),
        charge(70, "03-31"),
        charge(70, "03-15"),
        charge(70, "02-28"),
      ],
      [70, 70, 30, 0, 70],
    ],
    [
      "the tightest cap holds",
      file(base("dailyCap: 50, monthlyCap: 80, lifetimeCap: 120")),
      [
        charge(70, "03-01"),
        charge(70, "03-02"),
        charge(70, "04-01"),
        charge(70, "05-01"),
        charge(70, "05-01", other),
      ],
      [50, 30, 40, 0, 50],
    ],
    [
      "a refund frees the earn's month, and not its own",
      file(base("monthlyCap: 100")),
      [
        charge(100, "03-01"),
        charge(100, "04-01"),
        refund(0, { amount: 40 }),
        charge(70, "04-02"),
        charge(70, "03-02"),
      ],
      [100, 100, -40, 0, 40],
    ],
    [
      "a refund that leaves enough for the capped award frees nothing",
      file(base("lifetimeCap: 100")),
      [charge(300), refund(0, { amount: 150 }), charge(10), refund(0, { amount: 80 }), charge(99)],
      [100, 0, 0, -30, 30],
    ],
    [
      "a cap counts what the rule gave before it had one",
      file(base()),
      [
        charge(70, "03-01"),
        charge(20, "02-01"),
        file(base("monthlyCap: 100")),
        charge(70, "03-09"),
        file(base("lifetimeCap: 130")),
        charge(70, "06-01"),
      ],
      [70, 20, 30, 10],
    ],
    [
      "and what it gave while the cap was lifted",
      file(base("lifetimeCap: 100")),
      [charge(30), file(base()), charge(50), file(base("lifetimeCap: 100")), charge(50)],
      [30, 50, 20],
    ],
    [
      "a week starts on Monday",
      file(once("week")),
      [act("03-07"), act("03-08"), act("03-01"), act("03-14"), act("02-28")],
      [5, 5, 0, 0, 5],
    ],
    [
      "and may span the new year",
      file(once("week")),
      [act("12-31"), act("2028-01-02"), act("2028-01-03")],
      [5, 0, 5],
    ],
    ["once a month", file(once("month")), [act("03-31"), act("03-01"), act("04-01")], [5, 0, 5]],
    [
      "another action does not use it up",
      file(once("user")),
      [act("03-01", "b"), act("03-01"), act("09-01")],
      [0, 5, 0],
    ],
    [
      "refunding the award frees it, and refunding the repeat does not",
      file(once("day")),
      [act(), act(), refund(1), act(), refund(0, { point: 2 }), act(), refund(0), act()],
      [5, 0, 0, 0, -2, 0, -3, 5],
    ],
    [
      "first is for each user and type",
      file(FIRST),
      [act(), charge(5), charge(5), charge(5, "03-01", other)],
      [0, 200, 0, 200],
    ],
    [
      "an older charge that arrives late is not first again",
      file(FIRST),
      [charge(5, "03-09"), charge(5, "03-01")],
      [200, 0],
    ],
    [
      "a charge from before the rule counts, even if it earned nothing",
      file(once("day")),
      [charge(5), file(FIRST), charge(5)],
      [0, 0],
    ],
    [
      "first is free only when no charge stands",
      file(FIRST),
      [
        charge(5),
        charge(5),
        refund(0),
        charge(5),
        refund(1, { amount: 2 }),
        refund(1, { amount: 3 }),
        refund(3),
        charge(5),
      ],
      [200, 0, -200, 0, 0, 0, 0, 200],
    ],
    [
      "a charge that is refunded twice over stops standing once",
      file(FIRST),
      [charge(5), charge(5), refund(1, { amount: 5 }), refund(1), charge(5)],
      [200, 0, 0, 0, 0],
    ],
    [
      "a first charge that falls below the minimum loses its bonus, and still stands",
      file(bonus("when: { first: true, minAmount: 20 }")),
      [charge(30), refund(0, { amount: 5 }), refund(0, { amount: 10 }), charge(30)],
      [200, 0, -200, 0],
    ],
    [
      "a share is of what the others gave after their caps",
      file(base("dailyCap: 51"), "name: half, on: CHARGING, earn: { times: 0.5, of: base }"),
      [charge(200), charge(200), refund(0, { amount: 100 }), refund(0, { amount: 70 })],
      [76, 0, 0, -31],
    ],
    [
      "a share of a share",
      file(
        base(),
        "name: twice, on: CHARGING, earn: { times: 1, of: base }",
        "name: more, on: CHARGING, earn: { times: 0.29, of: [base, twice] }",
      ),
      [charge(50)],
      [129],
    ],
    [
      "a budget is for everybody, and a refund frees it",
      file(base("budget: 100")),
      [
        charge(70),
        charge(70, "03-01", other),
        charge(5),
        refund(0, { amount: 20 }),
        charge(70, "03-01", other),
      ],
      [70, 30, 0, -20, 20],
    ],
    [
      "a budget counts what the rule gave before, and can be raised",
      file(base()),
      [charge(70), file(base("budget: 50")), charge(5, "03-01", other), file(base("budget: 80")), charge(70)],
      [70, 0, 10],
    ],
    [
      "a refund goes by the entry's own rules and attributes",
      file(base("when: { attributes: { tier: GOLD, app: 3 } }")),
      [
        charge(70, "03-01", { attributes: { tier: "GOLD", app: 3 } }),
        charge(70, "03-01", { attributes: { tier: "GOLD" } }),
        file(FIRST),
        refund(0, { amount: 20 }),
      ],
      [70, 0, -20],
    ],
    [
      "attributes are no part of the fingerprint, and the action is",
      file(once("day")),
      [
        act(),
        { ...act(), reqId: "r0", orderNo: "o0", attributes: { tier: "GOLD" } },
        { ...act("03-01", "b"), reqId: "r0", orderNo: "o0" },
      ],
      [5, "duplicate", "conflict"],
    ],
  ])("%s", (_, rules, steps, points) => {
    expect(run(rules, steps, together).points).toEqual(points);
  });
});

test("an entry does not grow with the rules that did not apply, and still tells why they did not", () => {
  const idle = [
    ["when: { weekdays: [SAT] }", "when.weekdays"],
    ['unless: { hours: "12:00-12:01" }', "unless.hours"],
    ["when: { attributes: { tier: GOLD } }", "when.attributes"],
    ["when: { first: false }", "when.first"],
    ["unless: { first: true, attributes: { tier: SILVER } }", "unless.attributes+first"],
  ];
  const entryUnder = (count) => {
    const rules = Array.from(
      { length: count },
      (_, place) => `name: n${place}, on: CHARGING, earn: { points: 1 }, ${idle[place % 5][0]}`,
    );
    const source = file(base(), ...rules, "name: share, on: CHARGING, earn: { times: 2, of: n0 }");
    const [entry] = run(source, [charge(10, "03-01", { attributes: { tier: "SILVER" } })]).ledger.facts
      .entries;
    return {
      entry,
      skipped: skippedBy({ ...entry, eventTime: new Date(entry.eventTime) }, parseRules(source)),
    };
  };
  const [few, many] = [entryUnder(5), entryUnder(200)];
  expect(JSON.stringify(many.entry)).toBe(JSON.stringify(few.entry));
  expect(few.skipped).toEqual([...idle.map(([, why], place) => [`n${place}`, why]), ["share", "earn.of"]]);
  expect(many.skipped).toHaveLength(201);
});
