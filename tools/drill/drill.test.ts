import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { check } from "./checker/check.js";
import type { Evidence, Exported, HttpAnswer, ReceivedChange } from "./checker/evidence.js";
import type { Fact } from "./checker/expectation.js";
import { checkReports } from "./checker/reports.js";
import { whatIsLeft } from "./checker/rule.js";
import { type DrillResult, runDrill } from "./drill.js";
import type { Fault } from "./faults/fault.js";
import { faultKinds, type PlannedFault } from "./faults/plan.js";
import { report } from "./report.js";
import { type Rig, startRig } from "./rig/rig.js";
import { Teardown } from "./rig/teardown.js";
import { inSnapshot, printReports } from "./settle.js";

/** It gives outages that must be reported, and every kind of story. */
const SEED = 2;
const EVENTS = 5_000;
/**
 * Those of one step come together. The consumer is killed first, so that its claims run out meanwhile, and Redis before
 * the servers whose outages would keep on-call from being told of it.
 */
const STEPS = [
  ["kill-consumer", "kill-producer", "kill-api", "correct-rules"],
  ["crash-redis"],
  ["purge-queue"],
  ["crash-postgres"],
  ["cut-rabbit"],
  ["lose-confirm", "lose-commit-reply"],
];

function together(kinds: string[]): PlannedFault {
  const faults = kinds.map((kind) => faultKinds(false).get(kind) as Fault);
  return {
    kind: kinds.join(),
    turn: 0,
    seconds: 3,
    inflict: async (context) => (await Promise.all(faults.map(({ inflict }) => inflict(context)))).join(),
  };
}

const interruption = new AbortController();
const teardown = new Teardown();
let rig: Rig;
let result: DrillResult;

beforeAll(async () => {
  const folder = await mkdtemp(join(tmpdir(), "points-drill-"));
  teardown.add(() => rm(folder, { recursive: true }));
  rig = await startRig({ cluster: false, folder, teardown, interrupted: interruption.signal });
  result = await runDrill(rig, {
    events: EVENTS,
    backlog: EVENTS,
    seed: SEED,
    plan: STEPS.map(together),
    stragglersMs: 1_000,
  });
  // The tests below lock the tables, and must find them as the drill left them.
  await Promise.all(rig.roles.map((role) => role.kill()));
}, 600_000);

afterAll(() => {
  interruption.abort();
  return teardown.run();
});

test("a short drill loses nothing and doubles nothing", () => {
  expect(result.verdict.problems).toEqual([]);
  expect(result.faults.map(({ kind }) => kind)).toEqual(STEPS.map(String));
  expect(result.faults.filter(({ failed }) => failed)).toEqual([]);
  expect(result.sent).toBeGreaterThanOrEqual(EVENTS);
  for (const [name, count] of Object.entries(result.verdict.counts)) expect(count, name).toBeGreaterThan(0);
});

describe("the checker", () => {
  const UNGUARD = `ALTER TABLE points_change_record DISABLE TRIGGER points_change_record_append_only;
    DROP INDEX points_change_record_req`;
  // The only entry of its user, so that a balance can be forged to match.
  const PROBE = "user_id = 'probe0'";
  const copyOfProbe = (reqId: string): string => `
    INSERT INTO points_change_record (user_id, seq, req_id, type, point, balance_after, terms, event_time, create_time)
    VALUES ('probe0', 2, '${reqId}', 'ADD', 1, 2, '{}', now(), now());
    UPDATE point_account SET balance = 2 WHERE ${PROBE}`;
  const A_BAD_MESSAGE = "id = (SELECT min(id) FROM retry_message WHERE raw_content IS NOT NULL)";

  const problemsAfter = (tampering: string, evidence: Evidence) =>
    inSnapshot(rig.db, async (client) => {
      await client.query(`${UNGUARD}; ${tampering}`);
      return (await check(client, evidence)).problems;
    });

  async function detailsFound(tampering: string, evidence: Evidence): Promise<string> {
    return (await problemsAfter(tampering, evidence)).map(({ detail }) => detail).join("\n");
  }

  async function kindsFound(tampering: string, evidence: Evidence): Promise<string[]> {
    const problems = await problemsAfter(tampering, evidence);
    return [...new Set(problems.map(({ kind }) => kind))];
  }

  // An entry that is added or removed is also at odds with the feed, and one that is added with the export.
  test.each([
    [
      "a removed entry",
      `DELETE FROM points_change_record WHERE ${PROBE}; UPDATE point_account SET balance = 0 WHERE ${PROBE}`,
      ["lost", "unpromised"],
    ],
    ["a doubled entry", copyOfProbe("probe0"), ["doubled", "wrong", "lost"]],
    ["an entry that nobody sent", copyOfProbe("stranger"), ["unpromised", "wrong", "lost"]],
    [
      "an entry with other points",
      `UPDATE points_change_record SET point = 2, balance_after = 2 WHERE ${PROBE};
       UPDATE point_account SET balance = 2 WHERE ${PROBE}`,
      ["wrong"],
    ],
    ["a broken chain", `UPDATE points_change_record SET balance_after = 7 WHERE ${PROBE}`, ["wrong"]],
    ["a balance that is off", `UPDATE point_account SET balance = 7 WHERE ${PROBE}`, ["wrong"]],
    [
      "a bad message that lost its bytes",
      `UPDATE retry_message SET raw_content = NULL WHERE ${A_BAD_MESSAGE}`,
      ["lost", "stranded"],
    ],
    [
      "a good event that waits for a person",
      "INSERT INTO retry_message (content, status, reason, alert_no) VALUES ('{}', 2, 'nacked', 0)",
      ["stranded", "unreported"],
    ],
  ])("finds %s", async (_, tampering, kinds) => {
    expect(await kindsFound(tampering, result.evidence)).toEqual(kinds);
  });

  const changeOne = (set: string, where: string): string =>
    `UPDATE points_change_record SET ${set} WHERE req_id = (SELECT min(req_id) FROM points_change_record WHERE ${where})`;
  const copyOne = (where: string, reqId: string): string => `
    INSERT INTO points_change_record (user_id, seq, ref_seq, req_id, type, point, balance_after, terms, event_time, create_time)
    SELECT user_id, 100000, ref_seq, ${reqId}, type, 0, 0, terms, event_time, create_time
    FROM points_change_record WHERE ${where} LIMIT 1`;

  test.each([
    [
      "a budget that is overspent",
      changeOne("point = 7", "point = 0 AND terms LIKE '%draw%'"),
      /limit "budget/,
    ],
    [
      "a second first charge",
      changeOne("point = 212", "req_id LIKE '%-b' AND type = 'CHARGING' AND point = 12"),
      /limit "first/,
    ],
    [
      "a capture that leaves points held",
      changeOne("held = 0", "type = 'CAPTURE' AND held < 0 AND req_id LIKE '%-capture'"),
      /other entries/,
    ],
    [
      "a capture under another reqId",
      changeOne("req_id = 'other'", "req_id LIKE '%-capture'"),
      /has no entry for/,
    ],
    [
      "a hold that never lapses",
      "DELETE FROM points_change_record WHERE type = 'RELEASE' AND req_id NOT LIKE '%-release'",
      /too few entries/,
    ],
    [
      "points that mature early",
      "UPDATE points_change_record SET create_time = 'epoch' WHERE type = 'MATURE'",
      /could spend points before/,
    ],
    [
      "an entry from a clock that is ahead",
      `UPDATE points_change_record SET create_time = create_time + interval '90 s' WHERE ${PROBE}`,
      /dated after it was published/,
    ],
    [
      "events sent again that no mail counts",
      "UPDATE retry_recovery SET events = events + 1000000",
      /the mails count/,
    ],
    [
      "a spend into debt",
      changeOne("balance_after = -1", "req_id LIKE '%-deduct' AND type = 'DEDUCT'"),
      /spends into debt/,
    ],
    [
      "a late event with no entry",
      changeOne("req_id = 'other'", "req_id LIKE '%-h0'"),
      /-h0 of .* has no entry/,
    ],
    ["a late event with two entries", copyOne("req_id LIKE '%-h0'", "req_id"), /-h0 of .* has two entries/],
    [
      "an entry that is no part of its history",
      copyOne("req_id LIKE '%-h0'", "'stranger'"),
      /^{"reqId":"stranger"/m,
    ],
    ["an earn that was corrected twice", copyOne("type = 'CORRECT'", "'again'"), /was corrected twice/],
    [
      "a checkout that spends in the past",
      "UPDATE points_change_record SET event_time = event_time - interval '1 day' WHERE type = 'DEDUCT' AND actor IS NOT NULL",
      /spends in the past/,
    ],
    [
      "a spend after a freeze that an older UNFREEZE does not end",
      "UPDATE points_change_record SET event_time = event_time - interval '1 day' WHERE type = 'UNFREEZE'",
      /spends from a frozen account/,
    ],
  ])("finds %s", async (_, tampering, detail) => {
    expect(await detailsFound(tampering, result.evidence)).toMatch(detail);
  });

  const without =
    (words: RegExp) =>
    ({ mails }: Evidence) => ({ mails: mails.filter(({ subject }) => !words.test(subject)) });
  const firstChange =
    (forged: Partial<ReceivedChange>) =>
    ({ changes }: Evidence) => ({ changes: [{ ...changes[0], ...forged }, ...changes] });
  /** The client hears it again, but for what is forged. */
  const answerAgain =
    (outcome: string, reqId: RegExp, forged: Partial<HttpAnswer>) =>
    ({ answers }: Evidence) => {
      const answer = answers.find((one) => one.outcome === outcome && reqId.test(one.reqId)) as HttpAnswer;
      return { answers: [...answers, { ...answer, ...forged }] };
    };
  const everyBalance =
    (forged: object) =>
    ({ exported }: Evidence) => ({
      exported: {
        ...exported,
        balances: new Map([...exported.balances].map(([id, one]) => [id, { ...one, ...forged }])),
      },
    });
  const withExpiries =
    (forge: (expiries: Exported["expiries"]) => Iterable<[string, [number, number][]]>) =>
    ({ exported }: Evidence) => ({ exported: { ...exported, expiries: new Map(forge(exported.expiries)) } });
  /** The ledger's tables agree with each other, and not with what was sent. */
  const sentOtherwise =
    (forge: (fact: Fact) => Fact) =>
    ({ promised }: Evidence) => ({
      promised: promised.map((one) =>
        one.kind === "history" ? { ...one, facts: one.facts.map(forge) } : one,
      ),
    });

  test.each<[string, (seen: Evidence) => Partial<Evidence>, RegExp]>([
    [
      "an entry that the feed left out",
      ({ changes }) => ({ changes: changes.filter((one) => one.reqId !== "probe0") }),
      /never published/,
    ],
    ["a change with another balance", firstChange({ balance: 0.5 }), /published .* for /],
    ["a change under another routing key", firstChange({ routingKey: "other" }), /published .* for /],
    ["a change with no entry", firstChange({ seq: 999_999 }), /which has no entry/],
    [
      "a yes with no entry",
      answerAgain("applied", /probe/, { reqId: "other" }),
      /was yes, and the event has no entry/,
    ],
    [
      "a no with an entry",
      answerAgain("applied", /probe/, { outcome: "refused", status: 422 }),
      /was no, and/,
    ],
    ["an event that is applied twice over HTTP", answerAgain("applied", /probe/, {}), /was given twice/],
    ["an answer with other points", answerAgain("applied", /probe/, { point: 2 }), /should say 1 points/],
    [
      "a checkout told another balance",
      answerAgain("applied", /-after/, { balance: 1 }),
      /should say a balance of 40/,
    ],
    [
      "a good event that is declined",
      answerAgain("applied", /probe/, { outcome: "conflict", status: 409 }),
      /not one for a good event/,
    ],
    [
      "a refusal that does not last",
      answerAgain("refused", /-during/, { outcome: "duplicate", status: 200 }),
      /were told frozen and yes/,
    ],
    [
      "an export with another balance",
      everyBalance({ balance: 7 }),
      /probe0 has balance 7, and by its entries 1/,
    ],
    [
      "an export with pending points",
      everyBalance({ pending: 7 }),
      /probe0 has pending 7, and by its entries 0/,
    ],
    [
      "a freeze that did not last",
      everyBalance({ status: "active" }),
      /has status "active", and by its freezes "frozen"/,
    ],
    [
      "expiry dates that are a millisecond late",
      withExpiries((all) =>
        [...all].map(([id, dates]) => [id, dates.map(([time, points]) => [time + 1, points])]),
      ),
      /has expiries .* by the rule/,
    ],
    [
      "lasting points that will expire",
      withExpiries((all) => [...all, ["probe0", [[Date.now(), 1]]]]),
      /probe0 has expiries/,
    ],
    [
      "spends that were taken in the order of their arrival",
      sentOtherwise((fact) => (fact.is === "debit" ? { ...fact, time: 0 } : fact)),
      /has balance .* by the rule/,
    ],
    [
      "a hold that is let go",
      sentOtherwise((fact) => (fact.is === "debit" ? { ...fact, staysHeld: true } : fact)),
      /has held .* by the rule/,
    ],
    ["a correction that left earns out", () => ({ periodsCorrected: 2 }), /has balance 40, and by the rule/],
    ["a correction beyond its period", () => ({ periodsCorrected: 0 }), /"type":"CORRECT"/],
    [
      "a stall that nobody was told of",
      without(/is unavailable|takes no writes|is unreachable|not ready/),
      /no mail told/,
    ],
    ["a stall with no all-clear", without(/is back|again$/), /no all-clear/],
    [
      "a digest that names no lost event",
      ({ mails }) => ({
        mails: mails.map((mail) => ({ ...mail, text: mail.text.replace(/sent again: .*/i, "") })),
      }),
      /no mail names/,
    ],
  ])("finds %s", async (_, change, detail) => {
    expect(await detailsFound("", { ...result.evidence, ...change(result.evidence) })).toMatch(detail);
  });

  test.each([
    ["before it was sent", "1 hour", -3_600_000, false],
    ["after its receipt", "0", 600_000, false],
    ["before its receipt, however late that was", "1 hour", 600_000, true],
  ])("of a missing conflict, with a purge %s", async (_, receiptsLater, purgeLaterMs, isExcused) => {
    const tampering = `UPDATE message_copy SET receipt_time = receipt_time + interval '${receiptsLater}';
      DELETE FROM retry_message WHERE reason = 'conflict' AND type = 'ADD' AND req_id IN (SELECT unnest(req_ids) FROM message_copy)`;
    const losses = [{ time: result.evidence.exported.time + purgeLaterMs, witness: "" }];
    const details = await detailsFound(tampering, { ...result.evidence, losses });
    expect(/the conflict .* has no row/.test(details)).toBe(!isExcused);
  });

  test("finds a report that does not add up", async () => {
    const [report] = await printReports(rig.postgres.primary.url, ["rule"]);
    const forgeries = [
      { ...report, closing: report.closing + 1 },
      { ...report, earned: report.earned + 1, expired: report.expired - 1 },
      { ...report, rows: report.rows.slice(1) },
    ];
    for (const forged of forgeries)
      expect(await inSnapshot(rig.db, (client) => checkReports(client, [forged]))).not.toEqual([]);
  });

  test.each<[string, (seen: Evidence) => Partial<Evidence>, string]>([
    ["mails that never came", () => ({ mails: [] }), "unreported"],
    ["timers that never came", () => ({ timers: [] }), "lost"],
    ["early timers", ({ timers }) => ({ timers: timers.map((timer) => ({ ...timer, time: 0 })) }), "wrong"],
    [
      "cancelled timers that came",
      ({ timers, promised }) => ({
        timers: timers.concat(
          promised.flatMap((one) =>
            one.kind === "cancelled" && one.otherwise.kind === "timer"
              ? { ...one.otherwise, time: one.deliverAt }
              : [],
          ),
        ),
      }),
      "unpromised",
    ],
  ])("finds %s", async (_, change, kind) => {
    const kinds = await kindsFound("", { ...result.evidence, ...change(result.evidence) });
    expect(new Set(kinds)).toEqual(new Set([kind]));
  });
});

test.each([
  { problems: [], ms: 10_000, passed: true },
  { problems: [], ms: 10_001, passed: false },
  { problems: [{ kind: "lost" as const, detail: "an event" }], ms: 1, passed: false },
])(
  "with $problems.length problems and a recovery of $ms ms, passing is $passed",
  ({ problems, ms, passed }) => {
    const faults = [{ number: 1, kind: "cut-redis", hit: "", recoveries: [{ way: "Redis list", ms }] }];
    expect(report({ ...result, faults, verdict: { ...result.verdict, problems } }).passed).toBe(passed);
  },
);

test("a fault that did not bite fails the run", () => {
  const faults = [
    { number: 1, kind: "cut-redis", hit: "waited in vain", failed: true as const, recoveries: [] },
  ];
  expect(report({ ...result, faults, verdict: { ...result.verdict, problems: [] } }).passed).toBe(false);
});

test("the checker imports nothing of the product", async () => {
  const folder = new URL("checker/", import.meta.url);
  const sources = await Promise.all(
    (await readdir(folder)).map((name) => readFile(new URL(name, folder), "utf8")),
  );
  const imported = sources.flatMap((source) => source.match(/(?<=from ")(?!\.\/)[^"]+/g) ?? []);
  expect(new Set(imported)).toEqual(new Set(["pg", "msgpackr"]));
});

test.each<[string, number[][], number[][], number, number[][]]>([
  [
    "a debit takes what expires soonest",
    [
      [50, 1, Infinity],
      [50, 1, 300],
      [50, 1, 200],
    ],
    [[70, 2]],
    80,
    [[300, 30]],
  ],
  [
    "what is left expires",
    [
      [50, 1, Infinity],
      [100, 1, 30],
    ],
    [[80, 29]],
    50,
    [],
  ],
  ["points are gone at the moment of their expiry", [[50, 1, 30]], [[20, 30]], -20, []],
  [
    "at equal times credits come first",
    [
      [50, 1, Infinity],
      [50, 5, 200],
    ],
    [[20, 5]],
    80,
    [[200, 30]],
  ],
  [
    "the next points repay a debt",
    [
      [100, 9, 200],
      [50, 10, 150],
    ],
    [[80, 2]],
    70,
    [
      [150, 50],
      [200, 20],
    ],
  ],
])("by the checker's rule, %s", (_, credits, debits, balance, expiries) => {
  const left = whatIsLeft(
    credits.map(([points, usableFrom, expiresAt]) => ({ points, usableFrom, expiresAt })),
    debits.map(([points, time]) => ({ points, time })),
    100,
  );
  expect(left).toEqual({ balance, expiries });
});
