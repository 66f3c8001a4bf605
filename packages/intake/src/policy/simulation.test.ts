import fc from "fast-check";
import { expect, test } from "vitest";
import { Policy } from "./policy.js";

// A made-up database and a made-up clock drive the real policy. Faults that last for ever are healed at HEAL_AT,
// long after everybody who has no fault must have had an answer.
const HEAL_AT = 240_000;

const FAULTS = ["rejected", "unstorable", "rowLocked", "slow", "declinedAndLocked", "large", "abandoned"];
const span = fc.record({ from: fc.nat(3_000), ms: fc.nat(12_000) });
const user = fc.nat(11).map((n) => `u${n}`);
const worlds = fc.record({
  jobs: fc.array(
    fc.record({
      userId: fc.option(user, { nil: undefined, freq: 8 }),
      gapMs: fc.constantFrom(0, 0, 0, 0, 1, 30, 400),
      fault: fc.oneof({ weight: 7, arbitrary: fc.constant(undefined) }, fc.constantFrom(...FAULTS)),
    }),
    { maxLength: 80, size: "max" },
  ),
  heldAccounts: fc.array(user, { maxLength: 2 }),
  heldKeys: fc.array(fc.tuple(user, span), { maxLength: 3 }),
  outages: fc.array(span, { maxLength: 2 }),
  /** How long each transaction takes. One that takes 13 ms commits, and its reply is lost. */
  latencies: fc.infiniteStream(fc.noBias(fc.constantFrom(1, 1, 2, 2, 3, 5, 5, 13, 40, 300))),
});

function simulate({ jobs: plans, heldAccounts = [], heldKeys = [], outages = [], latencies }) {
  let now = 0;
  const agenda = [];
  const at = (time, action) =>
    agenda.splice(agenda.findLastIndex((item) => item.time <= time) + 1, 0, { time, action });
  const during = ({ from, ms }) => from <= now && now < from + ms;
  const [answers, applied, transactions] = [[], new Set(), []];
  const answer = (job, outcome) => answers.push({ job, outcome, at: now });
  const policy = new Policy({
    giveUpOn(job) {
      const isNew = !job.isGivenUp;
      job.isGivenUp = true;
      return isNew;
    },
    onAbandoned: (job) => answer(job, "dropped"),
    onKeyWaitEnded() {},
  });

  function failureOf(jobs) {
    const has = (...faults) => jobs.some((job) => faults.includes(job.fault) && !job.isGivenUp);
    if (outages.some(during)) return { kind: "outage" };
    if (now < HEAL_AT) {
      const userIds = heldAccounts.filter((userId) =>
        jobs.some((job) => job.userId === userId && !job.isGivenUp),
      );
      if (userIds.length > 0) return { kind: "accounts", userIds, waits: true };
      if (has("rowLocked", "slow") || jobs.some((job) => job.fault === "declinedAndLocked"))
        return { kind: "obstacle", waits: true };
      if (jobs.some((job) => job.fault === "unstorable")) return { kind: "data" };
    }
    return has("rejected") ? { kind: "data" } : undefined;
  }

  /** The jobs that must be posted again: one that has more to expire, and its user's later ones. */
  function write(jobs) {
    const again = [];
    for (const job of jobs) {
      const isBehind = job.userId && again.some((earlier) => earlier.userId === job.userId);
      if (isBehind || (job.fault === "large" && job.userId && ++job.rounds < 4)) again.push(job);
      else if (!job.isGivenUp && job.fault !== "declinedAndLocked") applied.add(job);
    }
    return again;
  }

  function run(part) {
    const elsewhere = heldKeys.filter(
      ([userId, held]) => during(held) && part.jobs.some((job) => job.userId === userId),
    );
    if (!policy.locked(part, new Set(elsewhere.map(([userId]) => userId)), now)) return;
    const failure = failureOf(part.jobs);
    const ms = failure?.waits
      ? { ordinary: 2_000, suspect: 100, stuck: 500 }[part.lane]
      : (latencies?.next().value ?? 2);
    transactions.push({ at: now, lane: part.lane, jobs: part.jobs, failure, ms });
    at(now + ms, () => {
      if (failure) return policy.failed(part, { why: failure.kind, ...failure }, now);
      const again = write(part.jobs);
      if (ms === 13) return policy.failed(part, { kind: "obstacle", why: "no reply" }, now);
      for (const job of part.jobs)
        if (!again.includes(job)) answer(job, job.isGivenUp ? "failed" : "decided");
      policy.committed(part, again, now);
    });
  }

  let arrival = 0;
  const jobs = plans.map(({ userId, fault, gapMs = 0 }, id) => {
    arrival += gapMs;
    const message = { via: "queue", bytes: { length: 100 }, signal: { aborted: false } };
    const job = { id, userId, fault, message, since: arrival, rounds: 0 };
    at(arrival, () => policy.add(job));
    if (fault === "abandoned") at(arrival + 20, () => Object.assign(message.signal, { aborted: true }));
    return job;
  });

  while ((agenda.length > 0 || policy.wakeAt(now) !== undefined) && now < 2 * HEAL_AT) {
    now = Math.min(agenda[0]?.time ?? Infinity, policy.wakeAt(now) ?? Infinity);
    while (agenda[0]?.time === now) agenda.shift().action();
    for (let parts = policy.start(now); parts.length > 0; parts = policy.start(now)) parts.forEach(run);
  }
  return { jobs, answers, applied: [...applied], transactions, held: policy.held(() => true) };
}

test("whatever fails, every job is answered once, the faultless without waiting for the rest, and in order", () => {
  const check = (world) => {
    const { jobs, answers, applied, transactions, held } = simulate(world);
    expect(answers.map(({ job }) => job.id).sort((a, b) => a - b)).toEqual(jobs.map((job) => job.id));
    expect(held).toBeUndefined();

    const cannotBeSetAside = (job) => ["unstorable", "declinedAndLocked"].includes(job.fault);
    expect(answers.filter(({ job, at }) => at >= HEAL_AT && !cannotBeSetAside(job))).toEqual([]);

    const allowed = (job) => {
      const isStuck =
        world.heldAccounts.includes(job.userId) || (job.fault && !["large", "abandoned"].includes(job.fault));
      return [isStuck ? "failed" : "decided", job.fault === "abandoned" && "dropped"];
    };
    expect(answers.filter(({ job, outcome }) => !allowed(job).includes(outcome))).toEqual([]);

    const hasFailedAlone = (job) =>
      transactions.some(({ jobs, ms }) => ms === 13 && jobs.length === 1 && jobs[0] === job);
    const overtaken = applied.filter(
      (job, index) =>
        !hasFailedAlone(job) &&
        applied
          .slice(0, index)
          .some((first) => job.userId && first.userId === job.userId && first.id > job.id),
    );
    expect(overtaken).toEqual([]);
  };
  fc.assert(fc.property(worlds, check), { seed: 12, numRuns: 200 });
});

const crowd = (count, faultOf = () => undefined) =>
  Array.from({ length: count }, (_, n) => ({ userId: `u${n}`, fault: faultOf(n) }));
const decided = ({ answers }) => answers.filter(({ outcome }) => outcome === "decided");

test("one locked row among a thousand jobs costs the others one full lock wait, and ten short ones", () => {
  const result = simulate({ jobs: crowd(1_000, (n) => (n === 613 ? "rowLocked" : undefined)) });
  expect(decided(result)).toHaveLength(999);
  expect(decided(result).at(-1).at).toBeLessThan(3_100);
});

test("500 held accounts are found in one step, and their later jobs join no other batch", () => {
  const heldAccounts = crowd(500).map(({ userId }) => userId);
  const later = [{ userId: "u0", gapMs: 5_000 }, { userId: "u999" }];
  const jobs = [...crowd(1_000, (n) => (n === 0 ? "abandoned" : undefined)), ...later];
  const { transactions } = simulate({ jobs, heldAccounts });
  const shared = transactions.filter(({ lane, at }) => lane !== "stuck" && at < 60_000);
  expect(shared.map(({ jobs, failure }) => [jobs.length, failure?.kind])).toEqual([
    [1_000, "accounts"],
    [500, undefined],
    [1, undefined],
  ]);
});

test("a held account's jobs are set aside after a minute, and those that follow at once", () => {
  const jobs = Array.from({ length: 8_500 }, () => ({ userId: "held" }));
  const { answers } = simulate({ jobs, heldAccounts: ["held"] });
  expect(answers.filter(({ outcome }) => outcome === "failed")).toHaveLength(8_500);
  expect([answers[0].at > 60_000, answers.at(-1).at < 70_000]).toEqual([true, true]);
});

test("the minute does not run while nobody can commit", () => {
  const outages = [{ from: 10_000, ms: 100_000 }];
  const { answers } = simulate({ jobs: [{ userId: "u", fault: "rowLocked" }], outages });
  expect(answers[0].at).toBeGreaterThan(165_000);
});

test("an outage splits nothing, and costs one try every two seconds", () => {
  const result = simulate({ jobs: crowd(4_000), outages: [{ from: 0, ms: 60_000 }] });
  expect(new Set(result.transactions.map(({ jobs }) => jobs.length))).toEqual(new Set([1_000]));
  expect(result.transactions.length).toBeLessThan(42);
  expect(decided(result).at(-1).at).toBeLessThan(62_100);
});

test("a job that must be posted again goes behind other users' work, and is no failure", () => {
  const { transactions } = simulate({ jobs: crowd(4_000, (n) => (n === 0 ? "large" : undefined)) });
  const rounds = transactions.flatMap(({ jobs }, index) => (jobs.some(({ id }) => id === 0) ? index : []));
  expect(rounds).toEqual([0, 4, 5, 6]);
  expect(new Set(transactions.map(({ lane }) => lane))).toEqual(new Set(["ordinary"]));
});

test("a job that waits behind a stuck one starts once that one's caller has gone", () => {
  const policy = new Policy({ onAbandoned() {} });
  const signal = { aborted: false };
  policy.add({ userId: "u", message: { via: "http", bytes: [], signal } });
  policy.failed(policy.start(0)[0], { kind: "accounts", userIds: ["u"], why: "held" }, 0);
  signal.aborted = true;
  const again = { userId: "u" };
  policy.add(again);
  expect(policy.start(150)).toMatchObject([{ jobs: [again] }]);
});
