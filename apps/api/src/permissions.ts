import { EARNING_TYPES, EVENT_TYPES, type EventType } from "@points-ledger/events";
import type { TokenRole } from "@points-ledger/runtime";

/** Each route needs one of these. `changeRules` covers simulating too, which is heavy work for the database. */
export const PERMISSIONS = ["read", "postEvents", "handleFailures", "changeRules"] as const;
export type Permission = (typeof PERMISSIONS)[number];

export interface Grant {
  may: Permission[];
  eventTypes: EventType[];
  /** It posts any event, of any size. Otherwise its refunds and its adjustments are bounded. */
  isUnbounded?: boolean;
}

/** What each role is given. A new type of event is open to `write` and `operate`, and to no other until it is listed. */
const GRANTS: Record<TokenRole, Grant> = {
  read: { may: ["read"], eventTypes: [] },
  earn: { may: ["read", "postEvents"], eventTypes: [...EARNING_TYPES, "REFUND"] },
  spend: { may: ["read", "postEvents"], eventTypes: ["DEDUCT", "HOLD", "CAPTURE", "RELEASE", "REFUND"] },
  support: { may: ["read", "postEvents"], eventTypes: ["ADJUST", "FREEZE", "UNFREEZE"] },
  programme: { may: ["read", "changeRules"], eventTypes: [] },
  write: { may: ["read", "postEvents"], eventTypes: EVENT_TYPES, isUnbounded: true },
  operate: { may: ["read", "postEvents", "handleFailures"], eventTypes: EVENT_TYPES, isUnbounded: true },
};

/** Somebody with several roles may do what any of them may. */
export function grantOf(roles: TokenRole[]): Grant {
  const grants = roles.map((role) => GRANTS[role]);
  return {
    may: [...new Set(grants.flatMap(({ may }) => may))],
    eventTypes: [...new Set(grants.flatMap(({ eventTypes }) => eventTypes))],
    isUnbounded: grants.some(({ isUnbounded }) => isUnbounded),
  };
}

export function rolesWith(permission: Permission): string[] {
  return Object.entries(GRANTS).flatMap(([role, { may }]) => (may.includes(permission) ? role : []));
}
