import type { Readable } from "node:stream";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { DateTime } from "luxon";
import type { Database } from "../rig/databases.js";
import { preciseNow, until } from "../rig/pacing.js";
import type { Rig } from "../rig/rig.js";
import { load, PRODUCT_SCHEMA } from "../rig/schemas.js";
import { numberFrom } from "../rig/sql.js";
import { startRole } from "../rig/worker.js";
import type { Sample } from "./sample.js";
import { timeCommand } from "./simulation.js";

const ZONE = "Asia/Shanghai";
const STATIONS = 1_000;

/** Each user's ten entries, in turn. `n` is the user's number. */
const STORY = `(SELECT seq, CASE seq WHEN 5 THEN 'DEDUCT' WHEN 10 THEN 'REFUND' ELSE 'CHARGING' END AS type,
  CASE seq WHEN 5 THEN -50 WHEN 10 THEN -10 ELSE 40 END AS point FROM generate_series(1, 10) AS seq)`;
const OWED_EACH = 8 * 40 - 50 - 10;
const DETAIL = `CASE type
  WHEN 'CHARGING' THEN '{"rulesVersion":1,"awards":[{"rule":"charging","points":30},{"rule":"nights","points":10}]}'
  WHEN 'REFUND' THEN '{"taken":[["nights",10]]}' END::jsonb`;

/** It ends with last month. */
async function yearOfEntries(
  rig: Rig,
  entries: number,
): Promise<Database & { users: number; end: DateTime }> {
  const users = Math.ceil(entries / 10);
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, { users: 0, entriesEach: 0 });
  const end = DateTime.now().setZone(ZONE).startOf("month");
  const start = end.minus({ years: 1 });
  // Ids that rise keep the indexes quick to fill. A report reads by time, and only a refund's target by id.
  await load(
    client,
    "points_change_record",
    `INSERT INTO points_change_record
       (user_id, seq, req_id, type, terms, point, balance_after, ref_seq, detail, event_time, create_time)
     SELECT user_id, seq, user_id || '-' || seq, type, terms, point, 0, CASE type WHEN 'REFUND' THEN 9 END, ${DETAIL}, time, time
     FROM (SELECT (1e9::bigint + n)::text AS user_id,
                  '{"amount":"30","payMethod":"CARD","stationId":"S' || n % ${STATIONS} || '"}' AS terms,
                  to_timestamp(${start.toSeconds()} + n * ${(end.toSeconds() - start.toSeconds()) / users}::float8) AS time
           FROM (SELECT generate_series(0, ${users - 1}) AS n) AS numbers OFFSET 0) AS users,
          LATERAL (SELECT * FROM ${STORY} AS story WHERE user_id IS NOT NULL OFFSET 0) AS story`,
  );
  await client.query("VACUUM ANALYZE points_change_record");

  return { url, client, users, end };
}

/**
 * The slowest of the four groupings of last month's report, by the real command, on a ledger that covers a year.
 * `open`: no scheduler has closed a day yet, as just after an upgrade, so the report reads entries.
 */
export async function monthlyReport(rig: Rig, entries: number, days: "closed" | "open"): Promise<Sample> {
  const { url, client, users, end } = await yearOfEntries(rig, entries);
  const [from, to] = [end.minus({ months: 1 }), end.minus({ days: 1 })].map(
    (day) => day.toISODate() as string,
  );
  if (days === "closed") {
    const scheduler = await startRole(rig, "scheduler", url);
    const isClosed = "SELECT count(closing) FROM point_day WHERE day = $1";
    await until("the days to be closed", async () => (await numberFrom(client, isClosed, [to])) === 1);
    await scheduler.stop();
  }

  let worstMs = 0;
  for (const by of ["day", "rule", "station", "type"]) {
    const startedAt = preciseNow();
    const args = ["report", `--from=${from}`, `--to=${to}`, `--by=${by}`, "--json"];
    const { stdout, stderr } = await runPoints(args, { DATABASE_URL: url });
    worstMs = Math.max(worstMs, preciseNow() - startedAt);
    if (!stdout || JSON.parse(stdout).closing !== users * OWED_EACH)
      throw new Error(
        `the report by ${by} does not close at ${users * OWED_EACH}: ${stderr}${stdout.slice(0, 500)}`,
      );
  }
  return { worstMs };
}

/** The rate at which `points export` writes every entry as CSV, start-up included. `worstMs` is the time for one day. */
export async function entryExport(rig: Rig, entries: number): Promise<Sample> {
  const { url, users, end } = await yearOfEntries(rig, entries);
  const args = ["export", "entries", "--csv"];
  const { output, worstMs = 0, peakMb } = await timeCommand(args, url, "", countLines);
  if (Number(output) !== users * 10 + 1) throw new Error(`the export has ${output} lines`);
  const day = end.minus({ days: 1 }).toISODate();
  const ofDay = await timeCommand([...args, `--from=${day}`, `--to=${day}`], url, "", countLines);
  if (Math.round((users * 10) / Number(ofDay.output) / 365) !== 1)
    throw new Error(`a day has ${ofDay.output} lines`);
  const seconds = worstMs / 1000;
  return { perSecond: (users * 10) / seconds, seconds, peakMb, worstMs: ofDay.worstMs };
}

async function countLines(output: Readable): Promise<string> {
  let lines = 0;
  for await (const bytes of output)
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) lines++;
  return String(lines);
}
