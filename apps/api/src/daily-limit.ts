import type { EventOf } from "@points-ledger/events";
import type { Result } from "@points-ledger/intake";
import { dayAt } from "@points-ledger/reports";
import { describeError } from "@points-ledger/runtime";
import { type Caller, who } from "./access/caller.js";
import { freeReservation, reserveAdjustment } from "./adjust-reservations.js";
import { ApiError } from "./errors.js";
import type { Parts } from "./parts.js";

export interface DailyLimitCause {
  kind: "daily_limit";
  limit: number;
  left: number;
}

/** Runs `decide` if the adjustment fits into what is left of the caller's day, and throws a 403 if it does not. */
export async function withinDailyLimit(
  { db, log, clock, settings }: Parts,
  caller: Caller,
  { reqId, point }: EventOf<"ADJUST">,
  decide: () => Promise<Result | undefined>,
): Promise<Result | undefined> {
  const limit = settings.ADJUST_DAILY_LIMIT;
  const day = dayAt(clock(), settings.TIME_ZONE);
  const reserved = await reserveAdjustment(db, { principal: caller.principal, day, reqId, point, limit });
  if (reserved.outcome === "repeat") return decide();
  if (reserved.outcome === "over") {
    const { left } = reserved;
    throw new ApiError(
      "forbidden",
      `${who(caller)} may give and take ${limit} points a day, and has ${left} left today`,
      { cause: { kind: "daily_limit", limit, left } },
    );
  }
  const result = await decide();
  // A try with no result may have committed just before its connection broke, and so may one that is told `duplicate`.
  if (result && movedNothing(result))
    await freeReservation(db, reserved.id).catch((error) =>
      log.warn(
        { actor: caller.name, error: describeError(error) },
        "an adjustment that was not applied still counts against today's limit",
      ),
    );
  return result;
}

function movedNothing(result: Result): boolean {
  return (
    "error" in result ||
    ("cancelled" in result && !!result.cancelled) ||
    ("point" in result && result.point === 0)
  );
}
