// Limits under races, on PostgreSQL and with no Redlock.
import { rerunningRaces } from "@points-ledger/postgres";
import { createDatabase } from "@points-ledger/test-kit/database";
import { expect, test, vi } from "vitest";
import { applyRules, Ledger, verify } from "./index.js";
import { DAY, postingOf, START, ZONE } from "./testing/memory-ledger.js";

async function ledgerWith(...rules) {
  const db = await createDatabase();
  const ledger = new Ledger(ZONE, () => START);
  const apply = (...rules) =>
    applyRules(db, `payMethods: [CARD]\nactions: [a]\nrules: [${rules.map((rule) => `{ ${rule} }`)}]`, {
      author: "test",
      now: START - 999 * DAY,
    });
  await apply(...rules);
  let id = 0;
  const postings = (events) =>
    events.map((event) => postingOf({ reqId: `r${++id}`, orderNo: `o${id}`, ...event }));
  const pointsOf = ({ outcomes }) => outcomes.map(({ point }) => point);
  return {
    db,
    apply,
    /** It runs again only for the race to open an account or for the last of a budget, so a deadlock fails the test. */
    async post(...events) {
      const batch = postings(events);
      return pointsOf(
        await rerunningRaces(() =>
          db
            .transaction((tx) => ledger.post(tx, batch))
            .catch((error) => {
              throw /deadlock/.test(error.message) ? new Error(error.message) : error;
            }),
        ),
      );
    },
    /** Decides and writes, and commits only when the answer is called. */
    leaveOpen: (...events) =>
      new Promise((written, failed) => {
        const batch = postings(events);
        const done = rerunningRaces((hasLost) =>
          db.transaction(async (tx) => {
            const posted = await ledger.post(tx, batch);
            await tx.query("SELECT 1");
            if (hasLost) return pointsOf(posted);
            await new Promise((commit) =>
              written(() => {
                commit();
                return done;
              }),
            );
            return pointsOf(posted);
          }),
        );
        done.catch(failed);
      }),
    someoneWaits: () =>
      vi.waitFor(
        async () =>
          expect(
            await db.query(
              "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
            ),
          ).toHaveLength(1),
        { timeout: 10_000, interval: 5 },
      ),
    async problems() {
      const found = [];
      for await (const { mismatches, rules } of verify(db))
        found.push(...mismatches.flatMap(({ problems }) => problems), ...rules);
      return found;
    },
  };
}

const charge = (userId, amount, more) => ({ type: "CHARGING", userId, amount, payMethod: "CARD", ...more });
const recharge = (userId, amount) => ({ type: "RECHARGE", userId, amount });
const perYuan = (on, more = "") => `name: ${on}, on: ${on}, earn: { points: 1, perAmount: 1 }, ${more}`;
const sum = (numbers) => numbers.flat(2).reduce((total, number) => total + number, 0);

test("racing consumers spend two budgets to the last point, in either order and among refunds", async () => {
  const { post, problems } = await ledgerWith(
    perYuan("CHARGING", "budget: 200"),
    perYuan("RECHARGE", "budget: 150"),
  );
  const given = await Promise.all(
    [0, 1, 2, 3, 4, 5].map(async (consumer) => {
      const points = [];
      for (let round = 0; round < 8; round++) {
        const user = `u${consumer}-${round}`;
        const events = [charge(user, 7, { reqId: user }), recharge(user, 7)];
        points.push(await post(...(consumer % 2 ? events : events.reverse())));
        if (round === 1) points.push(await post({ type: "REFUND", userId: user, refReqId: user, all: true }));
      }
      return points;
    }),
  );
  const rest = await post(charge("last", 1000), recharge("last", 1000));
  expect(sum(given) + sum(rest)).toBe(350);
  expect(sum(given)).toBeGreaterThan(300);
  expect(await problems()).toEqual([]);
});

test("a slow consumer makes no other wait for a budget, and gets what they have left", async () => {
  const { post, leaveOpen, problems } = await ledgerWith(
    perYuan("CHARGING"),
    perYuan("RECHARGE", "budget: 10"),
    "name: live, on: CHARGING, when: { stationId: S }, earn: { points: 70 }, budget: 100",
  );
  await post(charge("a", 1), recharge("a", 10));
  const commit = await leaveOpen(charge("a", 1, { stationId: "S" }), recharge("a", 10));
  expect(await post(charge("b", 1), recharge("b", 10))).toEqual([1, 0]);
  expect([await post(charge("c", 1, { stationId: "S" })), await commit()]).toEqual([[71], [31, 0]]);
  expect(await problems()).toEqual([]);
});

test("a new budget holds for what a consumer was just giving under the older rules", async () => {
  const { post, apply, leaveOpen } = await ledgerWith(perYuan("CHARGING"));
  const commit = await leaveOpen(charge("a", 70));
  await apply(perYuan("CHARGING", "budget: 100"));
  expect([await post(charge("b", 70)), await commit()]).toEqual([[70], [30]]);
});

test("first and oncePer pay once, to a new user and to a known one", async () => {
  const { post, leaveOpen, someoneWaits, problems } = await ledgerWith(
    "name: first, on: CHARGING, when: { first: true }, earn: { points: 200 }",
    ...["day", "month", "user"].map(
      (period) => `name: ${period}, on: ACTION, earn: { points: 1 }, oncePer: ${period}`,
    ),
  );
  await post({ type: "ADD", userId: "known", point: 1 });
  for (const userId of ["new", "known"]) {
    const events = [charge(userId, 5), { type: "ACTION", userId, action: "a" }];
    const commit = await leaveOpen(...events);
    const rival = post(...events);
    await someoneWaits();
    expect([await commit(), await rival]).toEqual([
      [200, 3],
      [0, 0],
    ]);
  }
  expect(await problems()).toEqual([]);
});

test("a new limit counts all of a user's days, and verify finds a rule's total that is wrong", async () => {
  const { db, post, apply, problems } = await ledgerWith(perYuan("CHARGING"));
  await post(...[1, 40, 400].map((days) => charge("u", 10, { occurredAt: START - days * DAY })));
  await apply(perYuan("CHARGING", "lifetimeCap: 50, monthlyCap: 25"));
  expect(await post(charge("u", 99))).toEqual([15]);
  expect(await problems()).toEqual([]);

  expect(await post(charge("u", 99, { occurredAt: START - 90 * DAY }))).toEqual([5]);
  await db.query("UPDATE point_rule_total SET points = points + 1");
  expect(await problems()).toEqual([{ rule: "CHARGING", total: 51, tallied: 50 }]);
});
