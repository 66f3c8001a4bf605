import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { check } from "./checker/check.js";
import type { Evidence } from "./checker/evidence.js";
import { checkReports } from "./checker/reports.js";
import { type DrillResult, runDrill } from "./drill.js";
import { faultKinds, planFaults } from "./faults/plan.js";
import { report } from "./report.js";
import { type Rig, startRig } from "./rig/rig.js";
import { Teardown } from "./rig/teardown.js";
import { inSnapshot, printReports } from "./settle.js";

/** It kills the consumer first, so that its claims run out meanwhile, and gives two outages that must be reported. */
const SEED = 2;
const EVENTS = 5_000;
const KINDS = [
  "kill-producer",
  "kill-consumer",
  "crash-postgres",
  "crash-redis",
  "cut-rabbit",
  "purge-queue",
  "lose-confirm",
  "lose-commit-reply",
];

const interruption = new AbortController();
const teardown = new Teardown();
let rig: Rig;
let result: DrillResult;

beforeAll(async () => {
  const folder = await mkdtemp(join(tmpdir(), "points-drill-"));
  teardown.add(() => rm(folder, { recursive: true }));
  rig = await startRig({ cluster: false, folder, teardown, interrupted: interruption.signal });
  const kinds = new Map([...faultKinds(false)].filter(([kind]) => KINDS.includes(kind)));
  result = await runDrill(rig, {
    events: EVENTS,
    backlog: EVENTS,
    seed: SEED,
    plan: planFaults(kinds, kinds.size, SEED),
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
  expect(result.faults.map(({ kind }) => kind).sort()).toEqual(KINDS.toSorted());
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

  // An entry that is added or removed is also at odds with the feed.
  test.each([
    [
      "a removed entry",
      `DELETE FROM points_change_record WHERE ${PROBE}; UPDATE point_account SET balance = 0 WHERE ${PROBE}`,
      ["lost", "unpromised"],
    ],
    ["a doubled entry", copyOfProbe("probe0"), ["doubled", "lost"]],
    ["an entry that nobody sent", copyOfProbe("stranger"), ["unpromised", "lost"]],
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
      changeOne("held = 0", "type = 'CAPTURE' AND held < 0"),
      /other entries/,
    ],
    ["a capture under another reqId", changeOne("req_id = 'other'", "type = 'CAPTURE'"), /has no entry for/],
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
  ])("finds %s", async (_, tampering, detail) => {
    expect(await detailsFound(tampering, result.evidence)).toMatch(detail);
  });

  const without =
    (words: RegExp) =>
    ({ mails }: Evidence) => ({ mails: mails.filter(({ subject }) => !words.test(subject)) });
  const firstChange =
    (from: RegExp, to: string) =>
    ({ changes }: Evidence) => ({ changes: [changes[0].replace(from, to), ...changes] });

  test.each<[string, (seen: Evidence) => Partial<Evidence>, RegExp]>([
    [
      "an entry that the feed left out",
      ({ changes }) => ({ changes: changes.filter((one) => !one.includes('"probe0"')) }),
      /never published/,
    ],
    ["a change with another balance", firstChange(/"balance":-?\d+/, '"balance":0.5'), /published .* for /],
    ["a change under another routing key", firstChange(/^entry/, "other"), /published .* for /],
    ["a change with no entry", firstChange(/"seq":\d+/, '"seq":999999'), /which has no entry/],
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

  test("excuses a missing conflict only near a purge", async () => {
    const remove = "DELETE FROM retry_message WHERE reason = 'conflict' AND type = 'ADD'";
    const losses = result.evidence.losses.map((loss) => ({ ...loss, time: loss.time + 3_600_000 }));
    expect(await detailsFound(remove, { ...result.evidence, losses })).toMatch(/the conflict .* has no row/);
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
