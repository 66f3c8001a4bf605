import { rootCause } from "@points-ledger/runtime";
import { DrizzleQueryError } from "drizzle-orm";
import type { DatabaseError } from "pg";

/** Anything that went wrong in or on the way to PostgreSQL, as opposed to a fault in our own code. */
export class StatementError extends Error {
  override name = "StatementError";

  constructor(cause: unknown) {
    super("a database statement failed", { cause });
  }
}

/** The SQLSTATE, if the server gave one. */
export function sqlState(error: unknown): string | undefined {
  const cause = rootCause(error);
  // By shape: a host application's pool may come from another copy of pg.
  return cause instanceof Error && "severity" in cause ? (cause as DatabaseError).code : undefined;
}

/** A unique violation, serialization failure or deadlock: another transaction got there first. */
const RACE = /^(23505|40001|40P01)$/;
const LOCK_TIMEOUT = "55P03";
/**
 * Connection, read-only standby, a prepared statement that a pooler lost, login, missing database or table,
 * resources, locks, shutdown, disk, corruption.
 */
const UNAVAILABLE = /^(08|25|26|28|3D|3F|42|53|55|57|58|XX00[12])/;

/** `unavailable` is no fault of the data, and includes a COMMIT whose result is unknown. */
export function failureKind(error: unknown): "race" | "locked" | "unavailable" | "broken" {
  if (!(error instanceof StatementError || error instanceof DrizzleQueryError)) return "broken";
  const state = sqlState(error);
  if (state === LOCK_TIMEOUT) return "locked";
  if (state === undefined || UNAVAILABLE.test(state)) return "unavailable";
  return RACE.test(state) ? "race" : "broken";
}

/** A lost connection, a session that takes no writes or was ended, a shutdown. */
const OF_SESSION = /^(08|25|57P)/;

/** The connection failed, and not the statement that was on it. */
export function isFaultOfLink(error: unknown): boolean {
  const state = sqlState(error);
  return failureKind(error) === "unavailable" && (state === undefined || OF_SESSION.test(state));
}

export function isFaultOfData(error: unknown): boolean {
  return ["race", "broken"].includes(failureKind(error));
}

/** Each lost race means that a rival has committed, so more in a row than this is a fault, not bad luck. */
const MOST_RACES = 10;

export async function rerunningRaces<T>(transaction: (hasLost: boolean) => Promise<T>): Promise<T> {
  for (let lost = 0; ; lost++) {
    try {
      return await transaction(lost > 0);
    } catch (error) {
      if (failureKind(error) !== "race" || lost === MOST_RACES) throw error;
    }
  }
}
