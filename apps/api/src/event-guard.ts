import {
  createDecoder,
  type Dialect,
  type EventOf,
  InvalidEventError,
  type PointEvent,
  withFields,
} from "@points-ledger/events";
import type { Log, Settings } from "@points-ledger/runtime";
import { type Caller, who } from "./access/caller.js";
import { ApiError } from "./errors.js";

export interface Admitted {
  /** The message to decide. */
  bytes: Buffer;
  /** If it counts against the caller's `ADJUST_DAILY_LIMIT`. */
  adjustment?: EventOf<"ADJUST">;
}

/** The function it returns throws a 403 if the message is not the caller's to post. */
export function eventGuard(
  settings: Dialect & Pick<Settings, "ADJUST_LIMIT">,
  log: Log,
): (caller: Caller, bytes: Buffer) => Admitted {
  const decoder = createDecoder(settings);

  function admit(caller: Caller, bytes: Buffer, event: PointEvent): Admitted {
    const { roles, eventTypes } = caller;
    if (!eventTypes.includes(event.type)) {
      throw new ApiError(
        "forbidden",
        `${who(caller)} has the role ${roles.join(" and ")}, which posts only ${eventTypes.join(", ")}`,
      );
    }
    if (event.type === "REFUND") return { bytes: bounded(caller, event, bytes) };
    if (event.type !== "ADJUST") return { bytes };
    const limit = settings.ADJUST_LIMIT;
    if (Math.abs(event.point) > limit)
      throw new ApiError("forbidden", `${who(caller)} may adjust by at most ${limit} points either way`);
    return { bytes, adjustment: event };
  }

  return (caller, bytes) => {
    if (caller.isUnbounded) return { bytes };
    try {
      return admit(caller, bytes, decoder.decode(bytes));
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      // It never reaches the intake, which logs the same line for the other roles.
      const declined = { actor: caller.name, outcome: "invalid", error: error.message };
      log.warn({ ...decoder.label(bytes), ...declined }, "not applied");
      throw new ApiError("invalid", error.message, { outcome: "invalid" });
    }
  };
}

/** Its target may not have arrived. In the message itself, the bound holds wherever it waits and however it is resent. */
function bounded(caller: Caller, { spendsOnly, earnsOnly }: EventOf<"REFUND">, bytes: Buffer): Buffer {
  const [maySpend, mayEarn] = [caller.roles.includes("spend"), caller.roles.includes("earn")];
  if ((spendsOnly && !maySpend) || (earnsOnly && !mayEarn))
    throw new ApiError(
      "forbidden",
      `${who(caller)} may refund only ${maySpend ? "spends" : "earning events"}`,
    );
  if (spendsOnly || earnsOnly) return bytes;
  return withFields(bytes, { ...(maySpend && { spendsOnly: true }), ...(mayEarn && { earnsOnly: true }) });
}
