// Events once decoded. Times are epoch milliseconds, and decimals are plain text without trailing zeros.
import type * as z from "zod";
import type { EventInput } from "./input.js";
import { ACTION } from "./types/action.js";
import { ADD } from "./types/add.js";
import { ADJUST } from "./types/adjust.js";
import { CANCEL } from "./types/cancel.js";
import { CAPTURE } from "./types/capture.js";
import { CHARGING } from "./types/charging.js";
import { commonIn, type OfUser } from "./types/common.js";
import { DEDUCT } from "./types/deduct.js";
import type { Definition } from "./types/definition.js";
import { HOLD } from "./types/hold.js";
import { INVITE } from "./types/invite.js";
import { RECHARGE } from "./types/recharge.js";
import { REFUND } from "./types/refund.js";
import { RELEASE } from "./types/release.js";
import { CLOSE, FREEZE, UNFREEZE } from "./types/status.js";
import { TIMER } from "./types/timer.js";
import { VERIFY } from "./types/verify.js";

/** A new type of event starts here. The compiler then names every other place that has to know it. */
const DEFINITIONS = {
  ADD,
  DEDUCT,
  RECHARGE,
  CHARGING,
  INVITE,
  VERIFY,
  ACTION,
  REFUND,
  HOLD,
  CAPTURE,
  RELEASE,
  ADJUST,
  FREEZE,
  UNFREEZE,
  CLOSE,
  TIMER,
  CANCEL,
} satisfies Record<Extract<EventInput["type"], string>, unknown>;

export type EventType = keyof typeof DEFINITIONS;
export type EventOf<Type extends EventType> = z.output<ReturnType<(typeof DEFINITIONS)[Type]["schema"]>>;
export type PointEvent = EventOf<EventType>;
export type UserEvent = Extract<PointEvent, OfUser>;

export const EVENT_TYPES = Object.keys(DEFINITIONS) as EventType[];

/** The events whose points the rules decide. */
export const EARNING_TYPES = [
  "RECHARGE",
  "CHARGING",
  "INVITE",
  "VERIFY",
  "ACTION",
] as const satisfies EventType[];
export type Earning = EventOf<(typeof EARNING_TYPES)[number]>;

export function definitionOf(type: EventType): Definition<PointEvent> {
  return DEFINITIONS[type];
}

export type EventSchemas = Record<EventType, z.ZodType<PointEvent>>;

export function eventSchemas(zone: string): EventSchemas {
  const common = commonIn(zone);
  return Object.fromEntries(
    EVENT_TYPES.map((type) => [type, definitionOf(type).schema(common)]),
  ) as EventSchemas;
}
