import type pg from "pg";
import { check } from "./checker/check.js";
import type { Evidence, Exported } from "./checker/evidence.js";
import { checkReports, type PrintedReport } from "./checker/reports.js";
import type { Problem, Verdict } from "./checker/verdict.js";
import { points, type Rig } from "./rig/rig.js";

const SETTLE_MS = 180_000;
/** Longer than a broker takes to give up on a silent consumer and deliver its messages again. */
const STRAGGLERS_MS = 20_000;

// A cancelled task counts until its time has passed, since that is when it would wrongly run.
const WORK_LEFT = `SELECT
  EXISTS (SELECT FROM retry_message WHERE status = 0) AS "rows to send",
  EXISTS (SELECT FROM retry_message WHERE status = 2
          AND (alert_no IS NULL OR alert_no > (SELECT min(reported_through) FROM retry_alert))) AS "failures to mail",
  EXISTS (SELECT FROM retry_recovery WHERE alert_no > (SELECT min(reported_through) FROM retry_alert)) AS "losses to mail",
  EXISTS (SELECT FROM retry_message WHERE status = 1 AND receipt_time IS NULL) AS "rows with no receipt",
  EXISTS (SELECT FROM message_copy WHERE receipt_time IS NULL) AS "copies with no receipt",
  EXISTS (SELECT FROM point_feed_batch) AS "entries for the feed",
  EXISTS (SELECT FROM point_account WHERE due_at < now() + interval '1 minute') AS "accounts that fall due",
  EXISTS (SELECT FROM scheduled_task WHERE deliver_at < now() + interval '1 day'
          AND (status = 'pending' OR deliver_at > now() - interval '1 second')) AS "tasks that fall due"`;

/** Waits for the product to finish its work with no help, and returns the checker's verdict. */
export async function settle(
  { db, postgres, foreignService, wait }: Rig,
  seen: Omit<Evidence, "exported">,
  stragglersMs = STRAGGLERS_MS,
): Promise<{ evidence: Evidence; verdict: Verdict }> {
  let lastLeft: string[] = [];
  async function isIdle(): Promise<boolean> {
    const work = (await foreignService.findsAllEmpty())
      ? (await db.query(WORK_LEFT)).rows[0]
      : { "messages in a queue or list": true };
    const left = Object.keys(work).filter((kind) => work[kind]);
    if (left.length > 0) lastLeft = left;
    return left.length === 0;
  }

  // Messages that a consumer holds unacknowledged show nowhere, and one of them may yet be a missing event or a double.
  // So the product has finished only once it has stayed idle.
  let idleSince: number | undefined;
  const hasFinished = await wait.atMost(SETTLE_MS, async () => {
    idleSince = (await isIdle()) ? (idleSince ?? Date.now()) : undefined;
    return idleSince !== undefined && Date.now() - idleSince > stragglersMs;
  });

  const { url } = postgres.primary;
  const [exported, reports] = await Promise.all([exportAccounts(url), hasFinished ? printReports(url) : []]);
  const evidence = { ...seen, exported };
  const verdict = await inSnapshot(db, (client) => check(client, evidence));
  const detail = `the product still had work left ${SETTLE_MS / 1000} s after the last send. Last seen: ${lastLeft.join(", ")}`;
  const more: Problem[] = hasFinished
    ? await inSnapshot(db, (client) => checkReports(client, reports))
    : [{ kind: "stranded", detail }];
  return { evidence, verdict: { ...verdict, problems: [...verdict.problems, ...more] } };
}

async function exportAccounts(url: string): Promise<Exported> {
  const exported: Exported = { time: Date.now(), balances: new Map(), expiries: new Map() };
  const [balances = [], expiries = []] = await Promise.all(
    ["balances", "expiries"].map(async (what) =>
      (await points(url, ["export", what, "--json"])).split("\n").filter(Boolean),
    ),
  );
  for (const line of balances) {
    const { userId, balance, held, pending, status } = JSON.parse(line);
    exported.balances.set(userId, { balance, held, pending, status });
  }
  for (const line of expiries) {
    const { userId, points, expiresAt } = JSON.parse(line);
    const dates = exported.expiries.get(userId) ?? [];
    dates.push([Date.parse(expiresAt), points]);
    exported.expiries.set(
      userId,
      dates.sort(([a], [b]) => a - b),
    );
  }
  return exported;
}

/** Finance's report of all time, in each grouping. */
export function printReports(
  url: string,
  groups = ["day", "rule", "station", "type"],
): Promise<PrintedReport[]> {
  return Promise.all(
    groups.map(async (by) => {
      const args = ["report", "--from=2000-01-01", "--to=9999-12-31", `--by=${by}`, "--json"];
      return JSON.parse(await points(url, args));
    }),
  );
}

/** Whatever `work` changes is rolled back. */
export async function inSnapshot<T>(db: pg.Pool, work: (client: pg.ClientBase) => Promise<T>): Promise<T> {
  const client = await db.connect();
  try {
    await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ");
    return await work(client);
  } finally {
    client.release(true);
  }
}
