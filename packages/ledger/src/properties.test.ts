// The ledger is held to the plain rule, and compared with itself under another order of arrival. `account` makes the
// first of these checks each time that it looks. No history is left out.
// `npm run properties` runs these for minutes, on fresh seeds.

import { MOVEMENTS, REPORT_GROUPS, reportOf } from "@points-ledger/reports";
import { createDatabase } from "@points-ledger/test-kit/database";
import fc from "fast-check";
import { expect, test } from "vitest";
import { closeDays } from "../../reports/src/testing/closed-days.js";
import { applyRules, balanceOf, correctEarns, Ledger, verify } from "./index.js";
import { Deployment, inMemory, onPostgres } from "./testing/deployment.js";
import {
  fieldsOf,
  HOUR,
  histories,
  longHistories,
  RULES,
  sentOf,
  stepsOf,
  usersOf,
} from "./testing/histories.js";
import { DAY, START, ZONE } from "./testing/memory-ledger.js";

const SEED = 20270115;
const SECONDS = Number(process.env.PROPERTY_SECONDS ?? 0);

function holds(name, numRuns, property, afterwards = () => {}) {
  test(name, { timeout: 120_000 + SECONDS * 5_000 }, async () => {
    const end = Date.now() + SECONDS * 1000;
    const checked = await property();
    let rounds = 0;
    // In rounds, so that a failure has all the time that it needs to be shrunk.
    do await fc.assert(checked, { numRuns, seed: SECONDS ? Math.floor(Math.random() * 2 ** 31) : SEED });
    while (++rounds && Date.now() < end);
    if (SECONDS) console.log(`${name}: ${rounds * numRuns} histories`);
    await afterwards();
  });
}

const promptly = (sent) => sent.map((one) => ({ ...one, arrival: one.time }));

/** Queued events are held up, each for its own time, while checkouts go on. */
const outOfOrder = (sent) =>
  sent
    .map((one) => ({ ...one, arrival: one.time + (one.posting.via === "http" ? 0 : (one.step.lateBy ?? 0)) }))
    .sort((a, b) => a.arrival - b.arrival);

/** Delivers them, with the scheduler running between batches, and then waits until every task has run. */
async function deliver(backend, arrivals, { run, end = arrivals.at(-1)?.arrival ?? START, afterBatch } = {}) {
  const deployment = new Deployment(backend, usersOf(run));
  let batch = [];
  for (const [index, { posting, step, arrival }] of arrivals.entries()) {
    batch.push(posting);
    if (!step.endsBatch && arrivals[index + 1]?.arrival === arrival) continue;
    if (step.endsBatch) await deployment.runUntil(arrival);
    deployment.now = Math.max(deployment.now, arrival);
    await deployment.deliver(batch);
    await afterBatch?.(deployment);
    batch = [];
  }
  await deployment.runUntil(end);
  await deployment.retryAll();
  const accounts = [await deployment.accounts()];
  await deployment.runUntil(end + 52 * HOUR);
  accounts.push(await deployment.accounts());
  return { accounts, outcomes: deployment.outcomes };
}

const seen = new Set();

holds(
  "after every batch, an account is what the plain rule makes of its entries",
  500,
  () =>
    fc.asyncProperty(histories, fc.boolean(), async (steps, isLate) => {
      const backend = inMemory(RULES);
      const arrivals = (isLate ? outOfOrder : promptly)(sentOf(steps));
      await deliver(backend, arrivals, { afterBatch: (deployment) => deployment.accounts() });
      const { entries } = backend.ledger.facts;
      const owed = (entry) => entry.point + (entry.held ?? 0) + (entry.pending ?? 0);
      const overRefunded = entries.filter((target) => {
        const refunded = entries
          .filter(
            ({ type, userId, refSeq }) =>
              type === "REFUND" && userId === target.userId && refSeq === target.seq,
          )
          .reduce((total, refund) => total + owed(refund), 0);
        return Math.abs(refunded) > Math.abs(owed(target)) || refunded * owed(target) > 0;
      });
      expect(overRefunded).toEqual([]);
      for (const { type, point, balanceAfter } of entries)
        seen.add(type === "EXPIRE" && point > 0 ? "given back" : balanceAfter < 0 ? "debt" : type);
    }),
  () =>
    expect([...seen]).toEqual(
      expect.arrayContaining([
        "given back",
        "debt",
        "REFUND",
        "EXPIRE",
        "CAPTURE",
        "RELEASE",
        "MATURE",
        "FREEZE",
        "CLOSE",
      ]),
    ),
);

holds("no spend leaves its user in more debt than before", 300, () =>
  fc.asyncProperty(histories, async (steps) => {
    const { ledger } = inMemory(RULES);
    for (const { posting, arrival } of outOfOrder(sentOf(steps))) {
      const { type, userId } = posting.event;
      ledger.now = arrival;
      const debt = () => Math.min(ledger.byTheRule(userId).balance, 0);
      const before = debt();
      ledger.post([posting]);
      if (type === "DEDUCT" || type === "HOLD") expect(debt()).toBeGreaterThanOrEqual(before);
    }
  }),
);

/** What was decided about an event as it arrived: whether it counts, what it earned or held, and what a part refund meant. */
function decisionsOf({ ledger }) {
  return new Map(
    ledger.facts.entries.map(({ reqId, type, terms, held, eventTime, detail }) => [
      reqId,
      JSON.stringify([
        terms,
        eventTime,
        detail?.awards,
        detail?.afterClosing,
        type === "HOLD" && held,
        type === "REFUND" && detail.wholeOrder === undefined && [detail.of, detail.voided],
      ]),
    ]),
  );
}

/**
 * Those of the events that are decided alike in each way of delivering them, which is what "the same events counted"
 * means, and the accounts that each way makes of just those, in memory.
 */
async function countedAlike(sent, ways, end, run) {
  const decisions = [];
  const accounts = [];
  for (const way of ways) {
    const backend = inMemory(RULES);
    accounts.push((await deliver(backend, way(sent), { run, end })).accounts);
    decisions.push(decisionsOf(backend));
  }
  const alike = sent.filter(({ posting: { event } }) => {
    const [one, other] = decisions.map((decided) => decided.get(event.reqId));
    return one === other || ways.some((way) => !way(sent).some(({ posting }) => posting.event === event));
  });
  return alike.length === sent.length ? { alike, accounts } : countedAlike(alike, ways, end, run);
}

/** An event that states no time happens when it arrives, so it would not be the same event in another order. */
const timed = (steps) => steps.map((step) => (step.clock === "none" ? { ...step, clock: undefined } : step));
const endOf = (sent) => sent.at(-1).time + 100 * HOUR;
const compared = { events: 0, alike: 0 };

async function expectAnyOrderOn({ backendOf, nextRun }, steps) {
  const run = nextRun();
  const all = sentOf(timed(steps), `${run}-first`);
  const end = endOf(all);
  const { alike } = await countedAlike(all, [promptly, outOfOrder], end, `${run}-first`);
  const ends = [];
  for (const [name, way] of Object.entries({ first: promptly, second: outOfOrder })) {
    const own = `${run}-${name}`;
    const sent = sentOf(timed(steps), own).filter((_, index) => alike.includes(all[index]));
    ends.push((await deliver(await backendOf(own), way(sent), { run: own, end })).accounts);
  }
  expect(ends[1]).toEqual(ends[0]);
}

holds(
  "the same events that counted give the same balances and expiry dates in any order",
  400,
  () =>
    fc.asyncProperty(histories, async (steps) => {
      const all = sentOf(timed(steps));
      const { alike, accounts } = await countedAlike(all, [promptly, outOfOrder], endOf(all));
      compared.events += all.length;
      compared.alike += alike.length;
      expect(accounts[1]).toEqual(accounts[0]);
    }),
  () => expect(compared.alike / compared.events).toBeGreaterThan(0.8),
);

const ofOrder = (...types) =>
  stepsOf(fieldsOf(...types), { minLength: 1, maxLength: 1 }).map(([step]) => ({
    ...step,
    user: "a",
    copyOf: undefined,
    delayHours: undefined,
    fields: { ...step.fields, orderNo: "new" },
  }));

holds("a refunded order leaves the account as if it had never happened", 300, () =>
  fc.asyncProperty(
    histories,
    fc.tuple(ofOrder("DEDUCT", "HOLD"), ofOrder("CHARGING", "ADD")),
    fc.array(fc.nat(50), { minLength: 2, maxLength: 2 }),
    async (history, order, places) => {
      const steps = [...history];
      for (const [index, step] of order.entries()) steps.splice(places[index], 0, step);
      const refund = { user: "a", after: 1, fields: { type: "REFUND", orderNo: "new", all: true } };
      const all = sentOf(timed([...steps, refund]));
      const isOfOrder = ({ posting }) => posting.event.orderNo?.includes("new");
      const without = (sent) => outOfOrder(sent.filter((one) => !isOfOrder(one)));
      const [undone, never] = (await countedAlike(all, [outOfOrder, without], endOf(all))).accounts;
      expect(undone).toEqual(never);
    },
  ),
);

holds("where the batches are cut changes nothing", 200, () =>
  fc.asyncProperty(histories, fc.nat(100), async (steps, hours) => {
    // A task that is due makes the caller post an event again, which is a cut of its own.
    const sent = sentOf(
      steps.map((step) => ({ ...step, delayHours: step.delayHours === undefined ? undefined : 5000 })),
    );
    const postings = sent.map(({ posting }) => posting);
    const [whole, oneByOne] = [inMemory(RULES), inMemory(RULES)];
    const now = sent.at(-1).time + hours * HOUR;
    const outcomes = [];
    for (const posting of postings) outcomes.push(...(await oneByOne.post([posting], now)).outcomes);
    const { outcomes: together } = await whole.post(postings, now);
    // After an event that is deferred, a batch defers all of that user's.
    const firstDeferred = outcomes.findIndex(({ outcome }) => outcome === "deferred");
    const end = firstDeferred < 0 ? undefined : firstDeferred + 1;
    expect(together.slice(0, end)).toEqual(outcomes.slice(0, end));
    const entriesOf = ({ ledger }) =>
      ledger.facts.entries.toSorted((a, b) => a.userId.localeCompare(b.userId));
    if (end === undefined) expect(entriesOf(whole)).toEqual(entriesOf(oneByOne));
  }),
);

/** Against the accounts, which no report reads. */
async function expectReportsToAddUp(db) {
  let owed = 0;
  for (const { user_id } of await db.query("SELECT user_id FROM point_account")) {
    const { balance, held, pending } = await balanceOf(db, user_id, 0);
    owed += balance + held + pending;
  }
  const reportsFrom = (from) =>
    Promise.all(REPORT_GROUPS.map((by) => reportOf(db, { from, to: "2099-01-01", by }, ZONE)));
  const [whole, rest] = [await reportsFrom("2027-01-01"), await reportsFrom("2027-01-20")];
  for (const { opening, closing, rows } of [...whole, ...rest]) {
    const figures = rows.flatMap((row) => MOVEMENTS.map((name) => row[name]));
    expect([closing, figures.reduce((sum, figure) => sum + figure, opening)]).toEqual([owed, owed]);
  }
  for (const name of MOVEMENTS.filter((name) => name !== "imported"))
    expect(whole[0][name], name).not.toBe(0);

  // Only an ADD earns under no rule, and so only its refunds are taken back under none.
  const [ofAdds] = await db.query(`SELECT
    (SELECT sum(point) FROM points_change_record WHERE type = 'ADD')::bigint AS earned,
    (SELECT sum(refund.point) FROM points_change_record AS refund JOIN points_change_record AS target
     ON (target.user_id, target.seq, target.type) = (refund.user_id, refund.ref_seq, 'ADD'))::bigint AS "takenBack"`);
  const byRule = whole.find(({ by }) => by === "rule").rows;
  expect(byRule.at(-1)).toMatchObject({ key: null, ...ofAdds });
  for (const { key, earned, takenBack } of byRule) expect(-takenBack, key).toBeLessThanOrEqual(earned);

  await closeDays(db, START + 8 * DAY);
  expect([await reportsFrom("2027-01-01"), await reportsFrom("2027-01-20")]).toEqual([whole, rest]);
}

/** The runs share a database, and each needs a budget of its own. */
async function sharedPostgres() {
  const db = await createDatabase();
  const backend = onPostgres(db);
  let runs = 0;
  return {
    db,
    nextRun: () => `run${++runs}`,
    async backendOf(run) {
      await applyRules(db, RULES.replace("campaign", `campaign-${run}`), {
        author: "test",
        now: START - 365 * DAY,
      });
      return backend;
    },
    async expectToVerify() {
      for await (const page of verify(db, ZONE)) expect([...page.mismatches, ...page.rules]).toEqual([]);
    },
  };
}

async function expectAsInMemory(steps, postgres) {
  const run = postgres.nextRun();
  const arrivals = outOfOrder(sentOf(steps, run));
  const expected = await deliver(inMemory(RULES), arrivals, { run });
  expect(await deliver(await postgres.backendOf(run), arrivals, { run })).toEqual(expected);
}

const shared = {};

holds(
  "PostgreSQL decides as memory does, and in any order too",
  30,
  async () => {
    const postgres = await sharedPostgres();
    shared.postgres = postgres;
    return fc.asyncProperty(histories, async (steps) => {
      await expectAsInMemory(steps, postgres);
      await expectAnyOrderOn(postgres, steps);
    });
  },
  async () => {
    const { postgres } = shared;
    await postgres.expectToVerify();
    await expectReportsToAddUp(postgres.db);
  },
);

holds(
  "and so it does over thousands of steps, when an account's lists have outgrown its row",
  1,
  async () => {
    const postgres = await sharedPostgres();
    shared.postgres = postgres;
    // In tens, which is as telling and far quicker.
    const inTens = (steps) =>
      steps.map((step, index) =>
        index % 10 === 0
          ? step
          : { ...step, after: 0, lateBy: steps[index - (index % 10)].lateBy, endsBatch: false },
      );
    return fc.asyncProperty(fc.noShrink(longHistories), (steps) => expectAsInMemory(inTens(steps), postgres));
  },
  async () => {
    const { postgres } = shared;
    await postgres.expectToVerify();
    const paged = await postgres.db.query("SELECT DISTINCT list FROM point_account_page ORDER BY list");
    expect(paged.map(({ list }) => list)).toEqual([0, 1, 2, 3]);
  },
);

const MISTAKEN = RULES.replaceAll("points: 1,", "points: 3,")
  .replace("expiresAfter: 2 days", "usableAfter: 2 days")
  .replace("usableAfter: 1 day }", "expiresAfter: 1 day }")
  .replace("name: lasting", "name: renamed");

holds(
  "corrections at any point leave an account to the rule, and doing one again changes nothing",
  12,
  async () => {
    const postgres = await sharedPostgres();
    Object.assign(shared, { postgres, corrected: 0 });
    const earning = stepsOf(fieldsOf("RECHARGE", "CHARGING", "ACTION", "DEDUCT", "REFUND"), {
      minLength: 20,
      maxLength: 30,
    });
    return fc.asyncProperty(fc.oneof(earning, histories), async (steps) => {
      const run = postgres.nextRun();
      let batches = 0;
      async function afterBatch({ now }) {
        if (++batches % 8 > 0) return;
        const source = (batches % 16 ? MISTAKEN : RULES).replace("campaign", `campaign-${run}`);
        const corrector = {
          db: postgres.db,
          ledger: new Ledger(ZONE, () => now),
          clock: () => now,
          zone: ZONE,
        };
        const request = { source, start: 0, end: now, userId: `${run}-a`, actor: "test", note: "n" };
        shared.corrected += (await correctEarns(corrector, request)).earns;
        expect((await correctEarns(corrector, { ...request, dryRun: true })).earns).toBe(0);
      }
      await deliver(await postgres.backendOf(run), outOfOrder(sentOf(steps, run)), { run, afterBatch });
      await postgres.expectToVerify();
    });
  },
  () => expect(shared.corrected).toBeGreaterThan(20),
);
