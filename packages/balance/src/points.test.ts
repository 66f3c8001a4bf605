import fc from "fast-check";
import { expect, test } from "vitest";
import { END, PagedList } from "./paged-list.js";
import { creditOf, debitOf, Points } from "./points.js";
import { NEVER, whatIsLeft } from "./rule.js";

const credit = (points, usableAt, expiresAt = NEVER) => ({ points, usableAt, expiresAt });
const debit = (points, time, heldUntil) => ({ points, time, heldUntil });

test.each([
  [
    "the soonest to expire go first",
    [credit(5, 0), credit(5, 0, 20), credit(5, 0, 15)],
    [debit(7, 1)],
    8,
    [[20, 3]],
  ],
  ["what is left at its expiry is gone", [credit(5, 0, 10), credit(1, 0)], [debit(2, 9)], 1, []],
  ["and cannot be spent at that moment", [credit(5, 0, 5)], [debit(2, 5)], -2, []],
  ["a debit cannot take what came after it", [credit(5, 0), credit(5, 2, 20)], [debit(5, 1)], 5, [[20, 5]]],
  ["but at equal times credits come first", [credit(5, 0), credit(5, 1, 20)], [debit(5, 1)], 5, []],
  ["the next usable points repay a debt", [credit(5, 2, 3), credit(5, 4)], [debit(3, 1)], 5, []],
  ["but not points that are never usable", [credit(5, 2, 2)], [debit(3, 1)], -3, []],
  [
    "a hold past its deadline is nothing",
    [credit(5, 0, 20)],
    [debit(3, 1, 10), debit(1, 1, 11)],
    4,
    [[20, 4]],
  ],
])("%s", (_, credits, debits, balance, expiries) => {
  expect(whatIsLeft(credits, debits, 10)).toMatchObject({ balance, expiries });
});

/** Lists so short that nearly every step reads a page, over a map that stands for the table. */
function pagedPoints() {
  const stored = [new Map(), new Map()];
  let asked = [];
  const source = { askForPages: ({ id }, key) => asked.push([id, key]) };
  const lists = [3, 1].map((keyLength, id) => new PagedList({ id, keyLength, mostInRow: 12 }, source, null));
  return {
    points: new Points(0, 0, 0, ...lists),
    run(work) {
      for (let step = work.next(); ; step = work.next()) {
        if (step.done) return step.value;
        for (const [id, key] of asked) {
          const before = [...stored[id].values()].filter(({ from }) => lists[id].compare(from, key) <= 0);
          lists[id].receive(before.sort((a, b) => lists[id].compare(a.from, b.from)).at(-1).page);
        }
        asked = [];
      }
    },
    save(now) {
      for (const [id, list] of lists.entries()) {
        const { written = [], removed = [] } = list.save(now) ?? {};
        for (const from of removed) expect(stored[id].delete(String(from))).toBe(true);
        for (const page of written) stored[id].set(String(page.from), page);
      }
    },
  };
}

const action = fc.record({
  back: fc.nat(30),
  lasts: fc.option(fc.integer({ min: -2, max: 60 }), { nil: NEVER, freq: 4 }),
  points: fc.integer({ min: -3, max: 9 }),
  isDebit: fc.boolean(),
  wait: fc.nat(4),
  saves: fc.boolean(),
});

test("in whatever order they are made, and wherever its lists are cut, `Points` leaves what the rule does", () => {
  fc.assert(
    fc.property(fc.array(action, { maxLength: 150, size: "max" }), (actions) => {
      const { points, run, save } = pagedPoints();
      const [credits, debits] = [[], []];
      let now = 100;
      for (const [index, { back, lasts, isDebit, wait, saves, ...size }] of actions.entries()) {
        now += wait;
        for (let next = run(points.nextExpiry()); next && next[0] <= now; next = run(points.nextExpiry()))
          points.expire(next);
        points.asOf = now;
        const time = now - back;
        const expiresAt = lasts === NEVER ? NEVER : time + lasts;
        // A credit below zero is only ever for points that are usable.
        const amount = isDebit || expiresAt <= time ? Math.abs(size.points) : size.points;
        if (isDebit) debits.push(debit(amount, time));
        else credits.push(credit(amount, time, expiresAt));
        const seq = amount < 0 ? 1_000 + index : index;
        run(points.move([isDebit ? debitOf(time, amount) : creditOf(time, expiresAt, seq, amount)]));
        if (saves) save(now);
        const { balance, expiries } = whatIsLeft(credits, debits, now);
        expect([points.balance, run(points.expiries.between([now + 1], END))]).toEqual([balance, expiries]);
      }
    }),
    { seed: 20270115, numRuns: 150 },
  );
});
