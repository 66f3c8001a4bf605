// A simulation is compared with what a real ledger did: under the same rules, and under the draft.

import { parseRules } from "@points-ledger/rules";
import { createDatabase } from "@points-ledger/test-kit/database";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyRules, simulate, withJudgement } from "../index.js";
import { Deployment, onPostgres } from "../testing/deployment.js";
import { fieldsOf, HOUR, histories, RULES, sentOf, stepsOf, usersOf } from "../testing/histories.js";
import { DAY, MemoryLedger, postingOf, START, ZONE } from "../testing/memory-ledger.js";

const dayAt = (time) => new Date(time + 8 * HOUR).toISOString().slice(0, 10);
const daysFrom = (first, last) => ({ from: dayAt(START + first * DAY), to: dayAt(START + last * DAY) });
const figures = ({ rules }, side) =>
  Object.fromEntries(rules.flatMap((rule) => (rule[side] ? [[rule.name, rule[side]]] : [])));

function awardedIn(entries, { from, to }) {
  const sums = {};
  for (const { eventTime, detail } of entries)
    if (dayAt(eventTime) >= from && dayAt(eventTime) <= to)
      for (const { rule, points } of detail?.awards ?? [])
        if (points) sums[rule] = (sums[rule] ?? 0) + points;
  return sums;
}

async function ledgerUnder(source) {
  const db = await createDatabase();
  await applyRules(db, source, { author: "test", now: START });
  return { db, backend: onPostgres(db) };
}

/** Many histories at once, in the order in which they were sent. */
function interleaved(arbitrary, runs) {
  return fc
    .sample(arbitrary, { seed: 20270115, numRuns: runs, unbiased: true })
    .flatMap((steps, run) => sentOf(steps, run))
    .sort((a, b) => a.time - b.time);
}

const EARNS_AND_REFUNDS = fieldsOf("CHARGING", "RECHARGE", "ACTION", "REFUND");

/** A budget for which all users compete, and a rule that depends on who won. */
const SHARED = `${RULES}
  - { name: race, on: CHARGING, earn: { points: 1, perAmount: 1 }, budget: 300 }
  - { name: echo, on: CHARGING, earn: { times: 0.4, of: race }, dailyCap: 5 }
  - { name: loyal, on: CHARGING, earn: { points: 3 }, lifetimeCap: 7 }
`;

test("the rules in force reproduce what was awarded, for any days, however late and in whatever batches", async () => {
  const { db, backend } = await ledgerUnder(SHARED);
  const runs = 50;
  const deployment = new Deployment(backend, [...Array(runs).keys()].flatMap(usersOf));
  const arrivals = interleaved(
    fc.oneof(histories, stepsOf(EARNS_AND_REFUNDS, { minLength: 20, maxLength: 40 })),
    runs,
  )
    .map(({ time, posting }, index) => ({ posting, time: time + (index % 5 === 0 ? index % 90 : 0) * HOUR }))
    .sort((a, b) => a.time - b.time);
  while (arrivals.length > 0) {
    const batch = arrivals.splice(0, 40);
    deployment.now = batch.at(-1).time;
    await deployment.deliver(batch.map(({ posting }) => posting));
  }

  const entries = (
    await db.query(
      `SELECT detail, judgement, (extract(epoch FROM event_time) * 1000)::bigint AS "eventTime" FROM points_change_record`,
    )
  ).map(withJudgement);
  const limits = entries.flatMap(({ detail }) => detail?.awards?.flatMap(({ limit }) => limit ?? []) ?? []);
  expect([...new Set(limits)].sort()).toEqual(["budget", "dailyCap", "lifetimeCap", "monthlyCap", "oncePer"]);
  for (const days of [daysFrom(0, 30), daysFrom(0, 0), daysFrom(1, 2), daysFrom(2, 5), daysFrom(4, 30)]) {
    const simulation = await simulate(db, parseRules(SHARED), days, ZONE);
    expect(figures(simulation, "before"), days.from).toEqual(awardedIn(entries, days));
    expect(figures(simulation, "after"), days.from).toEqual(awardedIn(entries, days));
    expect(simulation.takenBack?.after).toBe(simulation.takenBack?.before);
  }
});

test("a draft gives what a ledger gives that has it applied on the first day", async () => {
  const draft = SHARED.replace("budget: 300", "budget: 170")
    .replace("budget: 10", "budget: 60")
    .replace("dailyCap: 15", "dailyCap: 9")
    .replace("monthlyCap: 12", "monthlyCap: 7")
    .replace("oncePer: day", "oncePer: user")
    .replace("oncePer: week", "oncePer: year")
    .replace("name: lasting, on: CHARGING,", "name: welcome, on: CHARGING, when: { first: true },");
  // A refund of some points names a figure that its sender read off the award.
  const fields = EARNS_AND_REFUNDS.filter(({ point }) => point === undefined);
  const steps = stepsOf(fields, { minLength: 25, maxLength: 35 }).map((all) =>
    all.map((step) => ({
      ...step,
      delayHours: undefined,
      backHours: undefined,
      clock: undefined,
      copyOf: undefined,
    })),
  );
  const sent = interleaved(steps, 8).map(({ posting, time }, index) => ({ posting, time: time + index }));
  const { db, backend } = await ledgerUnder(SHARED);
  for (const { posting, time } of sent) await backend.post([posting], time);

  for (const days of [daysFrom(0, 30), daysFrom(1, 3), daysFrom(3, 30)]) {
    const other = new MemoryLedger(SHARED);
    for (const { posting, time } of sent) {
      if (dayAt(posting.event.occurredAt) >= days.from) other.applyRules(draft, 0);
      other.now = time;
      other.post([posting]);
    }
    const simulation = await simulate(db, parseRules(draft), days, ZONE);
    expect(figures(simulation, "after"), days.from).toEqual(awardedIn(other.facts.entries, days));
    expect(simulation.after).not.toBe(simulation.before);
  }
});

test("a failed attempt is no first in a simulation either, and an imported action counts for oncePer", async () => {
  const source = `payMethods: [CARD]
actions: [review]
rules:
  - { name: first, on: CHARGING, when: { first: true }, earn: { points: 200 } }
  - { name: review, on: ACTION, earn: { points: 30 }, oncePer: user }`;
  const { db, backend } = await ledgerUnder(source);
  const charge = (orderNo, amount) =>
    postingOf({ reqId: orderNo, type: "CHARGING", userId: "u", orderNo, amount, payMethod: "CARD" });
  const review = (reqId) => postingOf({ reqId, type: "ACTION", userId: "u", action: "review" });
  await backend.post(
    [charge("failed", 0), { ...review("old"), paid: { points: 30, hasReqId: true } }],
    START,
  );
  await backend.post([charge("failed too", 0), charge("real", 40), review("new")], START + 2 * DAY);
  for (const days of [daysFrom(0, 9), daysFrom(1, 9)])
    expect(await simulate(db, parseRules(source), days, ZONE)).toMatchObject({ before: 200, after: 200 });
});

test("a worked example: a budget that began earlier, a late event, a refund, and a pay method that is dropped", async () => {
  const fileOf = (methods, limits) =>
    `payMethods: [${methods}]\nrules: [{ name: c, on: CHARGING, earn: { points: 1, perAmount: 1 }${limits} }]`;
  const { db, backend } = await ledgerUnder(fileOf("CARD, CASH", ""));
  const charge = (userId, amount, day, payMethod = "CARD") => ({
    type: "CHARGING",
    userId,
    amount,
    payMethod,
    occurredAt: START + day * DAY,
  });
  const story = [
    [0, charge("a", 30, 0)], // Before the period. 70 of the budget are left.
    [1, charge("b", 20, 0)], // Before it too, though written in it. 50 are left.
    [1, charge("a", 40, 1)], // The month's cap leaves 20. 30 are left.
    [1, charge("c", 9, 1, "CASH")],
    [1, charge("c", 45, 1)], // The budget leaves 30.
    [2, { type: "REFUND", userId: "c", refReqId: "4", amount: 40 }], // Keeps 5, and frees 25.
    [2, charge("d", 10, 2)], // After the period. 15 are left.
    [3, charge("e", 50, 1)], // In it, though written after it. Gets those 15.
  ];
  for (const [index, [day, event]] of story.entries())
    await backend.post(
      [postingOf({ ...event, reqId: `${index}`, orderNo: `${index}` })],
      START + day * DAY + index,
    );

  const draft = parseRules(fileOf("CARD", ", monthlyCap: 50, budget: 100"));
  const progress = [];
  expect(
    await simulate(db, draft, daysFrom(1, 1), ZONE, { onProgress: (step) => progress.push(step) }),
  ).toEqual({
    events: 4,
    users: 3,
    before: 144,
    after: 65,
    rules: [{ name: "c", before: 144, after: 65 }],
    takenBack: { before: 40, after: 25 },
    declined: 1,
  });
  expect(progress).toEqual([0, 4].map((done) => ({ done, total: 4 })));
  expect(await simulate(db, draft, daysFrom(9, 9), ZONE)).toEqual({
    events: 0,
    users: 0,
    before: 0,
    after: 0,
    rules: [{ name: "c", before: 0, after: 0 }],
  });
});
