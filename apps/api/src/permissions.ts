import { EVENT_TYPES, type EventType } from "@points-ledger/events";
import type { TokenRole } from "@points-ledger/runtime";

/** Each route needs one of these. `changeRules` covers simulating too, which is heavy work for the database. */
export const PERMISSIONS = ["read", "postEvents", "handleFailures", "changeRules"] as const;
export type Permission = (typeof PERMISSIONS)[number];

export interface Grant {
  may: Permission[];
  eventTypes: EventType[];
}

/** What each role is given. A new type of event is open to `write` and `operate`, and to no other until it is listed. */
export const GRANTS: Record<TokenRole, Grant> = {
  read: { may: ["read"], eventTypes: [] },
  spend: { may: ["read", "postEvents"], eventTypes: ["DEDUCT", "HOLD", "CAPTURE", "RELEASE", "REFUND"] },
  support: { may: ["read", "postEvents"], eventTypes: ["ADJUST", "FREEZE", "UNFREEZE"] },
  programme: { may: ["read", "changeRules"], eventTypes: [] },
  write: { may: ["read", "postEvents"], eventTypes: EVENT_TYPES },
  operate: { may: ["read", "postEvents", "handleFailures"], eventTypes: EVENT_TYPES },
};

export function rolesWith(permission: Permission): string[] {
  return Object.entries(GRANTS).flatMap(([role, { may }]) => (may.includes(permission) ? role : []));
}
