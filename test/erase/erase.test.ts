import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { applyRules, simulate } from "@points-ledger/ledger";
import { openDatabase } from "@points-ledger/postgres";
import { reportOf } from "@points-ledger/reports";
import { parseRules } from "@points-ledger/rules";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase } from "@points-ledger/test-kit/database";
import { dumpOf } from "@points-ledger/test-kit/dump";
import { add } from "@points-ledger/test-kit/events";
import { leaveOpen, lockAccount } from "@points-ledger/test-kit/obstacles";
import { POINTS_BIN } from "@points-ledger/test-kit/points-process";
import {
  consumerOf,
  mailOf,
  processOf,
  producerOf,
  retryJobOf,
  schedulerOf,
} from "@points-ledger/test-kit/roles";
import { createSite, TOKENS } from "@points-ledger/test-kit/site";
import { upgradedSite } from "@points-ledger/test-kit/upgrade";
import { DateTime } from "luxon";
import { unpack } from "msgpackr";
import { expect, onTestFinished, test } from "vitest";
import { erase } from "../../apps/cli/src/commands/erase.js";
import { charge, hers, openSite, RULES, tellStory, USER, ZONE } from "./story.js";

const DAY = 86_400_000;
/** Her texts, and the amount and kWh of her charges. */
const HERS = /hush|(?<![\d:])(83\.17|41\.73)/;

/** As `table.column`. */
function columnsWith(pattern, dump) {
  const found = Object.entries(dump).flatMap(([table, rows]) =>
    rows.flatMap((row) =>
      Object.keys(row).flatMap((column) => (pattern.test(row[column]) ? `${table}.${column}` : [])),
    ),
  );
  return [...new Set(found)].sort();
}

function reportsOf({ db }, groups = ["day", "rule", "type", "category"], to = "2999-01-01") {
  return Promise.all(groups.map((by) => reportOf(db, { from: "2000-01-01", to, by }, ZONE)));
}

const jsonLines = (...lines) => lines.map((line) => JSON.stringify(line)).join("\n");

test("after a user has been through every table, a dump has nothing of her but her id and her points", async () => {
  const { site, post, count, points, began, job } = await tellStory();
  const { db, context } = site;
  const before = await dumpOf(db.url);
  // A new table fails here until the story goes through it.
  expect(Object.keys(before).filter((table) => before[table].length === 0)).toEqual(["point_erasure"]);
  // The search reads these as text. A column with another encoding, such as gzip, needs a decoder in `dumpOf` first.
  const bytes =
    await db.query(`SELECT table_name || '.' || column_name AS name FROM information_schema.columns
    WHERE table_schema = 'public' AND udt_name LIKE '%bytea' ORDER BY 1`);
  expect(bytes.map(({ name }) => name).sort()).toEqual([
    "message_copy.messages",
    "point_account.state",
    "point_account_page.page",
    "retry_message.content_hash",
    "retry_message.raw_content",
  ]);
  expect(columnsWith(HERS, before)).toEqual(
    expect.arrayContaining([
      ...["req_id", "terms", "once_key", "order_no", "note", "detail", "judgement"].map(
        (it) => `points_change_record.${it}`,
      ),
      ...["content", "raw_content", "cause", "last_error"].map((it) => `retry_message.${it}`),
      ...["point_key.terms", "point_early_event.awaited", "scheduled_task.content", "message_copy.messages"],
      ...["point_rules.note", "retry_action.note", "retry_action_row.cause", "retry_recovery.req_ids"],
    ]),
  );
  const closedThrough = DateTime.fromMillis(began, { zone: ZONE }).toISODate();
  const figures = () =>
    Promise.all([
      reportsOf(site),
      reportsOf(site, ["station"], closedThrough),
      db.query("SELECT rule, sum(points) FROM point_rule_total GROUP BY 1 ORDER BY 1"),
      db.query("SELECT * FROM points_change_record WHERE user_id <> $1 ORDER BY seq", [USER]),
      db.query("SELECT id, content FROM retry_message WHERE user_id = 'neighbour' ORDER BY id"),
    ]);
  const figuresBefore = await figures();

  expect(await points(["erase", USER, "--by", "legal"])).toMatch(
    /^Erased user mei\+7301: 3\d\d entries and \d+ stored messages/,
  );

  const after = await dumpOf(db.url);
  // A closed day's sum for a station names no user.
  expect(columnsWith(HERS, after)).toEqual([
    "message_copy.messages",
    "message_copy.req_ids",
    "point_day_total.key",
  ]);
  const withHerId = columnsWith(/mei\+7301/, after).filter(
    (name) => !/^(message_copy|point_feed_batch)\./.test(name),
  );
  expect(withHerId).toEqual([
    "point_account.user_id",
    "point_erasure.user_id",
    "point_rules.user_id",
    "point_statement.user_id",
    // These two are in the entry of the neighbour who invited her.
    "points_change_record.once_key",
    "points_change_record.terms",
    "points_change_record.user_id",
  ]);
  const herCells = ["point_account", "point_statement", "points_change_record"].flatMap((table) =>
    after[table].filter(({ user_id }) => user_id === USER).flatMap(Object.values),
  );
  const times = herCells.filter((cell) => /^\d{4}-\d\d-\d\d |\b1\d{12}\b/.test(cell));
  expect(
    new Set(times.map((time) => DateTime.fromSQL(time, { zone: ZONE }).toFormat("HH:mm:ss.SSS"))),
  ).toEqual(new Set(["00:00:00.000"]));
  const [{ state }] = await db.query("SELECT state FROM point_account WHERE user_id = $1", [USER]);
  expect(
    unpack(state)
      .flat()
      .filter((value) => value && typeof value !== "string" && !(value < 1_000)),
  ).toEqual([{ status: "closed", erased: true }]);
  expect(after.point_rules.at(-1)).toMatchObject({ user_id: USER, corrects: "\\N" });
  expect(after.point_erasure).toMatchObject([{ user_id: USER, actor: "legal" }]);
  expect(await figures()).toEqual(figuresBefore);
  expect(await site.mismatches()).toEqual([]);

  // What reads entries still reads hers.
  expect(await points(["trace", USER])).toContain("its details have been erased");
  const period = ["--from", "2000-01-01", "--to", DateTime.now().setZone(ZONE).toISODate()];
  const simulated = JSON.parse(await points(["rules", "simulate", "-", ...period, "--json"], RULES));
  expect(simulated).toMatchObject({ events: 1, users: 1 });
  const corrected = await points(["rules", "correct", "-", ...period, "--note", "all", "--json"], RULES);
  expect(JSON.parse(corrected)).toMatchObject({ judged: 1, earns: 0 });
  expect(await points(["rules", "history"])).toContain(`the earns of user ${USER}, who has been erased`);
  expect(await points(["export", "entries", "--json"])).not.toMatch(HERS);

  // Nothing is sent again, and nobody earns a second time.
  const recoveries = await count("retry_recovery");
  await db.query("UPDATE message_copy SET receipt_time = NULL");
  await expect.poll(() => count("message_copy WHERE receipt_time IS NULL")).toBe(0);
  expect(await count("retry_recovery")).toBe(recoveries);
  const resent = JSON.parse(await points(["resend", "--since", "2000-01-01", "--json"]));
  expect(resent).toMatchObject({ missing: 0, lookedUp: expect.toSatisfy((events) => events >= 3) });
  for (const inviteeId of [USER, "friend"])
    expect(
      await post({ type: "INVITE", reqId: `again-${inviteeId}`, userId: "other", inviteeId }, "http"),
    ).toMatchObject({ outcome: "conflict" });

  context.jump(8 * DAY);
  job.beat();
  await expect.poll(() => count("message_copy")).toBe(0);
  expect(columnsWith(HERS, await dumpOf(db.url))).toEqual(["point_day_total.key"]);
});

/** A short account, closed, with a failed row. */
async function closedAccount(env = {}) {
  const opened = await openSite(await createSite(env));
  await opened.postInTurn(charge("first"), hers("ADD", "invalid", { point: "hush" }), hers("CLOSE", "close"));
  return opened;
}

test("a later event of any kind leaves at most its reqId, in the database and in the log", async () => {
  const { site, post, count, points } = await closedAccount({ RECEIPT_WAIT: "50ms" });
  await points(["erase", USER]);
  site.context.lines.length = 0;
  const later = [
    [charge("first"), "applied"],
    [charge("first"), "duplicate"],
    [hers("ADD", "delayed", { point: 5, deliverAt: "2099-01-01" }), "applied"],
    [hers("ADD", "too-old", { point: 5, occurredAt: "2001-01-01" }), "applied"],
    [hers("REFUND", "early", { orderNo: "hush-order", amount: "83.17" }), "applied"],
    [hers("UNFREEZE", "unfreeze"), "applied"],
    [hers("DEDUCT", "spend", { point: 5, orderNo: "hush-order" }), "refused"],
    [hers("CAPTURE", "capture", { point: 5, refReqId: "hush-hold" }), "refused"],
    [charge("invalid", { amount: "hush" }), "invalid"],
    [charge("unknown", { payMethod: "hush" }), "applied"],
  ];
  const entries = await site.entryCount();
  for (const [place, [event, outcome]] of later.entries()) {
    const reqId = `later-${place || 1}`;
    expect(await post({ ...event, reqId }), reqId).toMatchObject({ outcome });
    await post({ ...event, reqId: `${reqId}-http` }, "http");
  }
  await points(
    ["import", "-"],
    jsonLines(
      { userId: USER, balance: 9 },
      { ...charge("first", { attributes: undefined }), reqId: "later-1", point: 83 },
    ),
  );
  expect(
    await points(["reconcile", "-", "--json"], jsonLines(charge("first"))).then(JSON.parse),
  ).toMatchObject({ applied: 1, missing: 0 });

  expect(columnsWith(HERS, await dumpOf(site.db.url))).toEqual([]);
  expect(JSON.stringify(site.context.lines)).not.toMatch(HERS);
  expect([await site.entryCount(), await site.balance(USER), await count("retry_message")]).toEqual([
    entries,
    0,
    0,
  ]);
  expect(await site.mismatches()).toEqual([]);

  // Nobody can tell whose this is until they look for her, which a second erasure does.
  await post(`{"userId": "${USER}", "note": "hush`);
  await post(`{"userId": "${USER}0", "note": "another's`);
  expect(await points(["erase", USER])).toMatch(
    /first erased this user at .*\n.*0 entries and 1 stored message\./,
  );
  expect((await site.retryRows()).map(({ content }) => content)).toEqual([
    "",
    expect.stringContaining("another's"),
  ]);
  expect(await count("point_erasure")).toBe(2);
});

test("her later events cost nobody else an event that has the same reqId", async () => {
  const { site, post, points } = await closedAccount();
  await points(["erase", USER]);
  const deliverAt = site.context.clock() + DAY;
  await post({ ...add("delayed", "neighbour"), deliverAt });
  for (const reqId of ["delayed", "shared"]) await post(add(reqId, USER));

  expect(await post(add("shared", "neighbour"))).toMatchObject({ outcome: "conflict" });
  expect(await site.retryRows()).toMatchObject([
    { user_id: "neighbour", last_error: expect.stringContaining("a user who has been erased") },
  ]);
  const { stdout } = await callPoints(["reconcile", "-", "--json"], site.env, {
    input: jsonLines(add("shared", "neighbour")),
  });
  expect(JSON.parse(stdout)).toMatchObject({ applied: 0, failed: 1 });

  const [{ id }] = await site.retryRows();
  await points(["failures", "edit", `${id}`, "-", "--dry-run"], jsonLines(add("his-own", "neighbour")));

  site.context.jump(2 * DAY);
  await schedulerOf(site);
  await expect.poll(() => site.balance("neighbour")).toBe(1);
});

test("an event that conflicted with hers, and then applied under another reqId, does not apply again", async () => {
  const { site, post, postInTurn } = await openSite(await createSite());
  await postInTurn(
    add("shared", USER),
    add("shared", "neighbour"),
    add("his-own", "neighbour"),
    hers("CLOSE", "close"),
  );
  await erase(site.db, { userId: USER, actor: "legal", now: site.context.clock(), zone: ZONE });
  expect(await post(add("shared", "neighbour"))).toMatchObject({ outcome: "conflict" });
  expect(await site.balance("neighbour")).toBe(1);
});

test("a file with an invitation of hers can still be imported and reconciled", async () => {
  const { site, post, points } = await openSite(await createSite());
  const invite = hers("INVITE", "invite", { inviteeId: "friend" });
  const file = jsonLines({ ...invite, point: 50, occurredAt: site.context.clock() - DAY });
  await points(["import", "-"], file);
  await post(hers("CLOSE", "close"));
  await erase(site.db, { userId: USER, actor: "legal", now: site.context.clock(), zone: ZONE });
  await points(["import", "-"], file);
  expect(JSON.parse(await points(["reconcile", "-", "--json"], jsonLines(invite)))).toMatchObject({
    applied: 1,
  });
  expect(await site.entryCount()).toBe(2);
});

test("points resend passes over her rows in a service's outbox, and sends another's", async () => {
  const { site, points } = await closedAccount();
  await points(["erase", USER]);
  const service = await createDatabase(["retry"]);
  for (const event of [charge("first"), add("his", "neighbour")])
    await service.query("INSERT INTO retry_message (content, status, receipt_time) VALUES ($1, 1, now())", [
      JSON.stringify(event),
    ]);
  site.env.OUTBOX_URLS = service.url;
  const resent = await points(["resend", "--since", "2000-01-01", "--json"]);
  expect(JSON.parse(resent)).toMatchObject({ lookedUp: 2, missing: 1 });
  expect(await site.retryRows()).toMatchObject([{ req_id: "his" }]);
});

test("in a simulation, what her refunds gave back to a budget is still there for others", async () => {
  const { site, post, postInTurn } = await openSite(await createSite());
  await applyRules(site.db, RULES, { author: "marketing", now: Date.now() - DAY });
  await postInTurn(
    charge("first", { amount: 900 }),
    hers("REFUND", "refund", { refReqId: "hush-first", amount: 600 }),
    hers("CLOSE", "close"),
  );
  await post({ ...charge("his", { amount: 500 }), userId: "neighbour" });
  await erase(site.db, { userId: USER, actor: "legal", now: site.context.clock(), zone: ZONE });
  const doubled = parseRules(
    RULES.replace("points: 1, perAmount: 1 }, budget", "points: 2, perAmount: 1 }, budget"),
  );
  const simulated = await simulate(site.db, doubled, { from: "2000-01-01", to: "2999-01-01" }, ZONE);
  expect(simulated).toMatchObject({ events: 1, before: 500, after: 700 });
});

test("an entry stays in a day whose end was stored under another zone", async () => {
  const { site, post } = await openSite(await createSite());
  site.context.jump(Date.parse("2026-05-02T00:30+08:00") - site.context.clock());
  await post(charge("first"));
  await post(hers("CLOSE", "close"));
  await site.db.query(
    "INSERT INTO point_day VALUES ('2026-05-01', '2026-05-02 00:00+08'), ('2026-05-02', '2026-05-03 00:00+08')",
  );
  await erase(site.db, { userId: USER, actor: "legal", now: site.context.clock(), zone: "UTC" });
  const [byDay] = await reportsOf(site, ["day"]);
  expect(byDay.rows).toMatchObject([{ key: "2026-05-02", earned: 83, adjusted: -83 }]);
});

test("a kill just before the commit leaves everything, and others' events do not wait for an erasure", async () => {
  const { site, post, count, points } = await closedAccount();
  const before = await dumpOf(site.db.url);
  const lastTable = await leaveOpen(site, "LOCK retry_recovery");
  async function heldUp() {
    const child = spawn(process.execPath, [POINTS_BIN, "erase", USER], { env: site.env, cwd: "/" });
    onTestFinished(() => void child.kill("SIGKILL"));
    const ended = once(child, "close");
    await expect
      .poll(() => count("pg_locks WHERE NOT granted AND relation = 'retry_recovery'::regclass"))
      .toBe(1);
    return { child, ended };
  }
  const killed = await heldUp();
  killed.child.kill("SIGKILL");
  await killed.ended;
  await lastTable.release();
  await (await lockAccount(site, USER)).release();
  expect(await dumpOf(site.db.url)).toEqual(before);

  const again = await leaveOpen(site, "LOCK retry_recovery");
  const { ended } = await heldUp();
  expect(await post(add("his", "neighbour"))).toMatchObject({ outcome: "applied" });
  // The first is set aside behind the erasure's back, and the second waits for it.
  await post(hers("ADD", "meanwhile", { point: "hush" }));
  const waiting = post({ ...charge("waiting"), reqId: "waiting" });
  await again.release();
  expect([(await ended)[0], (await waiting).outcome]).toEqual([0, "applied"]);
  expect(columnsWith(HERS, await dumpOf(site.db.url))).toEqual([]);
  await points(["verify"]);
});

test("a batch that is setting her message aside as she is erased runs again, and keeps nothing", async () => {
  const { site, post, count, points } = await closedAccount();
  // Stops that batch between its look at who is erased and its commit, for longer than a lock may be waited for.
  await site.db.query(`CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      WHILE NOT EXISTS (SELECT FROM point_erasure) LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN NEW; END $$;
    CREATE TRIGGER pause BEFORE INSERT ON retry_message FOR EACH ROW EXECUTE FUNCTION pause()`);
  const racing = post(hers("ADD", "racing", { point: "hush" }));
  await expect
    .poll(() => count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"))
    .toBe(1);
  await points(["erase", USER]);
  expect(await racing).toMatchObject({ outcome: "invalid" });
  expect(await site.retryRows()).toEqual([]);
});

test("under traffic, with a consumer and a retry job, everybody else's events apply once and none of hers is kept", async () => {
  const { site, count, points } = await closedAccount({ RECEIPT_WAIT: "50ms" });
  await mailOf(site);
  await Promise.all([consumerOf(site), retryJobOf(site)]);
  const producer = await producerOf(site);
  let [rounds, erased] = [0, false];
  const erasing = points(["erase", USER]).finally(() => (erased = true));
  for (let last = false; !last; rounds++) {
    last = erased;
    const own = [charge(`${rounds}`), hers("DEDUCT", `${rounds}`, { point: 1 })];
    const events = [add("", "neighbour"), ...own].map((event, place) => ({
      ...event,
      reqId: `${rounds}-${place}`,
    }));
    await Promise.all(events.map((event) => producer.send(event)));
    await expect.poll(() => site.balance("neighbour")).toBe(rounds + 1);
  }
  await Promise.all([erasing, producer.close()]);
  await expect.poll(() => count("message_copy WHERE receipt_time IS NULL")).toBe(0);
  expect(columnsWith(HERS, await dumpOf(site.db.url))).toEqual(["message_copy.messages"]);
  expect([await count("retry_recovery"), await site.mismatches()]).toEqual([0, []]);
});

test("a wrong call changes nothing and says why", async () => {
  const { site, postInTurn } = await closedAccount();
  await postInTurn(add("a", "open"), { type: "FREEZE", reqId: "b", userId: "cold", note: "fraud" });
  const role = `${new URL(site.db.url).pathname.slice(1)}_role`;
  await site.db.query(
    `CREATE USER ${role} PASSWORD 'not-a-secret'; GRANT ALL ON ALL TABLES IN SCHEMA public TO ${role}`,
  );
  const asRole = Object.assign(new URL(site.db.url), { username: role, password: "not-a-secret" }).href;
  const before = await dumpOf(site.db.url);
  await lockAccount(site, USER);
  const calls = [
    [["open"], {}, 1, "nothing was erased: the account of user open is active. Post a CLOSE"],
    [["cold"], {}, 1, "nothing was erased: the account of user cold is frozen"],
    [["nobody"], {}, 1, "nothing was erased: user nobody has no account"],
    [[" "], {}, 2, "nothing was erased: the user's id is empty"],
    [[USER, "open"], {}, 2, "too many arguments"],
    [
      [USER],
      { DATABASE_URL: asRole },
      2,
      "nothing was erased: DATABASE_URL must name the owner of the tables",
    ],
    [[USER], {}, 1, "nothing was erased: another transaction holds some of this user's rows"],
  ];
  const ran = await Promise.all(
    calls.map(([args, env]) => callPoints(["erase", ...args], { ...site.env, ...env })),
  );
  expect(ran).toEqual(
    calls.map(([, , code, why]) => ({ code, stdout: "", stderr: expect.stringContaining(why) })),
  );
  expect(await dumpOf(site.db.url)).toEqual(before);

  // Not even with every grant, the setting that the command uses, and functions of its own.
  await site.db.query(`CREATE SCHEMA own AUTHORIZATION ${role};
    CREATE FUNCTION own.pg_has_role(oid, text) RETURNS boolean LANGUAGE sql AS 'SELECT true'`);
  const granted = openDatabase(asRole);
  onTestFinished(() => granted.close());
  for (const change of [
    "points_change_record SET note = ''",
    "retry_action SET note = ''",
    "point_erasure SET actor = ''",
  ]) {
    const changing = granted.query(
      `SET search_path = own, pg_catalog, public; SET points.erasing = on; UPDATE ${change}`,
    );
    await expect(changing).rejects.toHaveProperty("cause.message", expect.stringContaining("append-only"));
  }
});

test("verify finds an erased account whose entries or points have been changed", async () => {
  const { site, points } = await closedAccount();
  await points(["erase", USER]);
  await site.db.query(`SET LOCAL points.erasing = on;
    UPDATE points_change_record SET point = point + 1, balance_after = 1 WHERE type = 'CLOSE'`);
  expect(await site.mismatches()).toMatchObject([
    { problems: [expect.stringContaining("the entries sum to 1")] },
  ]);
  await site.db.query("UPDATE point_account SET balance = 1");
  expect(await site.mismatches()).toEqual([{ userId: USER, problems: ["it is erased, yet has points"] }]);
});

test.each(["0.1", "0.2"])(
  "what %s stored can be erased, and open days still add up by rule",
  async (release) => {
    const { site, post, count } = await openSite(await upgradedSite({}, release));
    const users = (await site.db.query("SELECT user_id FROM point_account")).map(({ user_id }) => user_id);
    await Promise.all(
      users.map((userId) => post({ type: "CLOSE", reqId: `close-${userId}`, userId, note: "asked" })),
    );
    const before = await reportsOf(site);
    for (const userId of users)
      await erase(site.db, { userId, actor: "legal", now: site.context.clock(), zone: ZONE });
    expect(await reportsOf(site)).toEqual(before);
    expect(await site.mismatches()).toEqual([]);
    expect(
      await site.db.query(
        "SELECT DISTINCT jsonb_object_keys(detail) AS key FROM points_change_record ORDER BY 1",
      ),
    ).toEqual(["awards", "erased", "taken"].map((key) => ({ key })));
    expect(await count("point_account WHERE upgrade_difference IS NOT NULL")).toBe(0);
  },
);

test.each(["runbook.md", "runbook.zh-CN.md"])(
  "the commands in %s close and erase an account",
  async (page) => {
    const { site, post } = await openSite(await createSite());
    await post({ ...charge("first"), userId: 42 });
    const manual = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
    const script = [...manual.matchAll(/```sh\n(.*?)```/gs)].find(([, block]) =>
      block.includes("points erase"),
    )[1];
    const api = processOf(site, "api");
    const { port } = await api.logged("serving the API");
    const env = { ...site.env, PATH: process.env.PATH, TOKEN: TOKENS.operate, OWNER_URL: site.db.url };
    const points = `points() { "${process.execPath}" "${POINTS_BIN}" "$@"; }`;
    const run = promisify(execFile)("bash", ["-ec", `${points}\n${script.replace(":8080", `:${port}`)}`], {
      env,
      cwd: "/",
    });
    expect((await run).stdout).toMatch(/Erased user 42: 2 entries.*its details have been erased/s);
    expect(columnsWith(HERS, await dumpOf(site.db.url))).toEqual([]);
  },
);
