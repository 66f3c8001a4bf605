import { epochMs, type Sql } from "@points-ledger/postgres";
import type { RoleName, RoleReport } from "./readiness.js";
import type { SettingTexts } from "./recorded-settings.js";

export const BEAT_EVERY_MS = 1_000;
/** A role counts as live until it has missed ten beats. */
export const SILENT_AFTER_MS = 10 * BEAT_EVERY_MS;
/** The row of a process that has ended is kept this long, for what it says of its queues. */
export const FORGET_AFTER_MS = 3_600_000;

/** Times are epoch milliseconds. */
export interface Heartbeat {
  process: string;
  role: RoleName;
  startTime: number;
  seenTime: number;
  settings: SettingTexts & { AMQP_CHANGES_EXCHANGE?: string };
  report: RoleReport;
}

/** Leaves out the roles that have stopped in good order. */
export function readHeartbeats(db: Sql): Promise<Heartbeat[]> {
  return db.query(
    `SELECT process, role, ${epochMs("start_time")} AS "startTime", ${epochMs("seen_time")} AS "seenTime", settings, report
     FROM role_heartbeat WHERE report ->> 'phase' IS DISTINCT FROM 'stopped' ORDER BY role, start_time`,
  );
}

/** jsonb takes neither a NUL nor half of a surrogate pair, and an error may quote a user's text. */
function asJson(beats: Heartbeat[]): string {
  return JSON.stringify(beats, (_, value) =>
    typeof value === "string" ? value.toWellFormed().replaceAll("\0", "") : value,
  );
}

export async function writeHeartbeats(tx: Sql, beats: Heartbeat[]): Promise<void> {
  await tx.query(
    `INSERT INTO role_heartbeat (process, role, start_time, seen_time, settings, report)
     SELECT process, role, to_timestamp("startTime" / 1000), to_timestamp("seenTime" / 1000), settings, report
     FROM jsonb_to_recordset($1)
       AS given (process uuid, role text, "startTime" float8, "seenTime" float8, settings jsonb, report jsonb)
     ON CONFLICT (process, role) DO UPDATE SET seen_time = excluded.seen_time, report = excluded.report`,
    [asJson(beats)],
  );
}

/** A row from a clock that was far ahead goes too, or its process would count as live until that time came. */
export async function forgetHeartbeats(tx: Sql, now: number): Promise<void> {
  await tx.query(
    `DELETE FROM role_heartbeat WHERE (process, role) IN (
       SELECT process, role FROM role_heartbeat WHERE seen_time NOT BETWEEN $1 AND $2 FOR UPDATE SKIP LOCKED)`,
    [new Date(now - FORGET_AFTER_MS), new Date(now + FORGET_AFTER_MS)],
  );
}

/** For a queue that is empty for good, whose last readers would otherwise hold receipts back. */
export async function forgetReadersOf(tx: Sql, queue: string): Promise<void> {
  await tx.query("DELETE FROM role_heartbeat WHERE report -> 'progress' @> $1", [
    JSON.stringify([{ queue }]),
  ]);
}

export async function markStopped(db: Sql, process: string): Promise<void> {
  await db.query(`UPDATE role_heartbeat SET report = report || '{"phase": "stopped"}' WHERE process = $1`, [
    process,
  ]);
}
