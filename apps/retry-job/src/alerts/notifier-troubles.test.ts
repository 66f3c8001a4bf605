import { openDatabase } from "@points-ledger/postgres";
import { testContext } from "@points-ledger/test-kit/context";
import { createDatabase } from "@points-ledger/test-kit/database";
import { proxyTo } from "@points-ledger/test-kit/roles";
import { expect, onTestFinished, test } from "vitest";
import { deliveryCounter, Notifier } from "./notifier.js";
import { TroubleTimer } from "./trouble-timer.js";

const MINUTE = 60_000;
const BROKER = { kind: "broker_unreachable" };
const POSTGRES = { kind: "postgres_unavailable" };
const STALL = { kind: "events_stalled" };

/** Jobs on one database and one clock, with ALERT_AFTER at five minutes. */
async function jobs(recipients = ["a"]) {
  const [context, link] = [testContext(), await proxyTo((await createDatabase(["retry"])).url)];
  const db = openDatabase(link.url);
  onTestFinished(() => db.close());
  const deliveries = deliveryCounter(context.metrics);
  let isCut = false;
  const [heard, refusing] = [[], new Set()];
  const channel = {
    name: "test",
    recipients,
    async deliver({ troubles }, to) {
      const accepted = to.filter((recipient) => !refusing.has(recipient));
      const news = troubles.map(({ kind, subject, over }) =>
        [kind, subject, over && "over"].filter(Boolean).join(" "),
      );
      if (accepted.length > 0) heard.push(`${accepted}: ${news}`);
      return accepted;
    },
  };
  function newJob(clock = context.clock, deliver = channel.deliver) {
    const timer = new TroubleTimer(5 * MINUTE);
    const parts = { ...context, clock, db, timer, settings: {}, keepOpenMs: 1.5 * MINUTE };
    const notifier = new Notifier({ ...parts, deliveries }, { ...channel, deliver });
    return (findings, unknown = []) => {
      timer.note(findings, unknown, clock());
      if (isCut !== findings.includes(POSTGRES)) link[isCut ? "restore" : "cut"]();
      isCut = findings.includes(POSTGRES);
      return notifier.runOnce();
    };
  }
  /** It dies just after it has delivered such news. */
  function doomedJob(isLast) {
    let die = () => {};
    const died = new Promise((resolve) => {
      die = resolve;
    });
    const job = newJob(context.clock, async (digest, to) => {
      const accepted = await channel.deliver(digest, to);
      return digest.troubles.some(isLast) ? new Promise(() => die()) : accepted;
    });
    return (findings) => Promise.race([job(findings), died]);
  }
  /** Has the jobs look once a minute, all at the same moment, and returns what was told. */
  async function during(minutes, ...looks) {
    for (let minute = 0; minute < minutes; minute++) {
      context.jump(MINUTE + 1);
      await Promise.all(looks.map((look) => look()));
    }
    return heard.splice(0);
  }
  return { context, refusing, newJob, doomedJob, during };
}

test("two jobs tell once after five minutes and once at the end, and again of the next outage", async () => {
  const { newJob, during } = await jobs(["a", "b"]);
  const both = [newJob(), newJob()];
  const seeing = (...findings) => both.map((job) => () => job(findings));
  for (const _ of ["one outage", "the next"]) {
    expect(await during(5, ...seeing(BROKER))).toEqual([]);
    expect(await during(1, ...seeing(BROKER))).toEqual(["a,b: broker_unreachable"]);
    expect(await during(6, ...seeing(BROKER))).toEqual([]);
    expect(await during(4, ...seeing())).toEqual(["a,b: broker_unreachable over"]);
  }
  expect([await during(4, ...seeing(BROKER)), await during(6, ...seeing())]).toEqual([[], []]);
});

test("a job that sees nothing wrong does not call another's trouble over, until that one has gone", async () => {
  const { newJob, during } = await jobs();
  const [cutOff, healthy] = [newJob(), newJob()];
  expect(
    await during(
      12,
      () => cutOff([BROKER]),
      () => healthy([]),
    ),
  ).toEqual(["a: broker_unreachable"]);
  expect(await during(3, () => healthy([]))).toEqual(["a: broker_unreachable over"]);
});

test("what was stored while the clock was a year ahead silences nobody", async () => {
  const { context, refusing, newJob, during } = await jobs();
  const ahead = newJob(() => context.clock() + 365 * 24 * 60 * MINUTE);
  expect(await during(6, () => ahead([BROKER]))).toEqual(["a: broker_unreachable"]);
  refusing.add("a");
  expect(await during(6, () => ahead([BROKER, STALL]))).toEqual([]);
  refusing.clear();
  const restarted = newJob();
  expect(await during(7, () => restarted([STALL]))).toEqual([
    "a: broker_unreachable over",
    "a: events_stalled",
  ]);
});

test("a restarted job does not tell again, and tells of the end", async () => {
  const { newJob, during } = await jobs();
  const [first, second] = [newJob(), newJob()];
  const [orders, piles] = ["orders:3306", "piles"].map((subject) => ({
    kind: "outbox_unreachable",
    subject,
  }));
  expect(await during(6, () => first([orders, piles]))).toHaveLength(1);
  expect(await during(7, () => second([orders, piles]))).toEqual([]);
  expect(await during(3, () => second([piles]))).toEqual(["a: outbox_unreachable orders:3306 over"]);
});

test("without PostgreSQL each job tells once, and a stall that it hides is not called over", async () => {
  const { newJob, during } = await jobs();
  const both = [newJob(), newJob()];
  const seeing = (...sight) => both.map((job) => () => job(...sight));
  expect(await during(6, ...seeing([STALL]))).toEqual(["a: events_stalled"]);
  expect(await during(12, ...seeing([POSTGRES], [STALL.kind]))).toEqual(
    Array(2).fill("a: postgres_unavailable"),
  );
  expect(await during(7, ...seeing([STALL]))).toEqual(["a: postgres_unavailable over"]);
  expect(await during(4, ...seeing([]))).toEqual(["a: events_stalled over"]);
});

test("a pod whose clock is set back a day when PostgreSQL first answers tells of the end once", async () => {
  const { context, newJob, during } = await jobs();
  let aheadMs = 24 * 60 * MINUTE;
  const job = newJob(() => context.clock() + aheadMs);
  expect(await during(6, () => job([POSTGRES]))).toEqual(["a: postgres_unavailable"]);
  aheadMs = 0;
  expect(await during(6, () => job([]))).toEqual(["a: postgres_unavailable over"]);
});

test.each([BROKER, POSTGRES])(
  "a recipient who refused news of $kind is told later, alone",
  async (finding) => {
    const { refusing, newJob, during } = await jobs(["a", "b"]);
    const job = newJob();
    refusing.add("b");
    expect(await during(8, () => job([finding]))).toEqual([`a: ${finding.kind}`]);
    refusing.clear();
    expect(await during(3, () => job([finding]))).toEqual([`b: ${finding.kind}`]);
  },
);

test("a trouble that lets up for seconds at a time is one trouble", () => {
  const timer = new TroubleTimer(5 * MINUTE);
  // As a stall looks when its consumer is restarted every minute.
  for (let second = 0; second <= 320; second += 5)
    timer.note(second % 60 < 15 ? [] : [STALL], [], second * 1000);
  expect(timer.lasting()).toEqual([{ ...STALL, since: 15_000 }]);
});

test("a trouble that comes back is told again, though the job that called it over died before recording that", async () => {
  const { newJob, doomedJob, during } = await jobs();
  const [doomed, next] = [doomedJob(({ over }) => over), newJob()];
  expect(await during(6, () => doomed([BROKER]))).toEqual(["a: broker_unreachable"]);
  expect(await during(2, () => doomed([]))).toEqual(["a: broker_unreachable over"]);
  expect(await during(8, () => next([BROKER]))).toEqual(["a: broker_unreachable"]);
});

test("a trouble is called over, though the job that told of it died before recording that", async () => {
  const { newJob, doomedJob, during } = await jobs();
  const [doomed, next] = [doomedJob(({ over }) => !over), newJob()];
  expect(await during(6, () => doomed([BROKER]))).toEqual(["a: broker_unreachable"]);
  expect(await during(8, () => next([]))).toEqual(["a: broker_unreachable over"]);
});

test("PostgreSQL's outage is called over, though the alert of it seemed not to arrive", async () => {
  const { refusing, newJob, during } = await jobs();
  const job = newJob();
  refusing.add("a");
  expect(await during(6, () => job([POSTGRES]))).toEqual([]);
  refusing.clear();
  expect(await during(6, () => job([]))).toEqual(["a: postgres_unavailable over"]);
});
