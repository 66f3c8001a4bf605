import { type EntryType, OWED } from "@points-ledger/ledger";

/** The ways in which what is owed changes. All are signed, so `opening` plus these is `closing`. They are stored. */
export const MOVEMENTS = [
  "imported",
  "earned",
  "adjusted",
  "redeemed",
  "returned",
  "takenBack",
  "expired",
] as const;
export type Movement = (typeof MOVEMENTS)[number];
export type Movements = Record<Movement, number>;

export const REPORT_GROUPS = ["day", "rule", "station", "category", "type"] as const;
export type ReportGroup = (typeof REPORT_GROUPS)[number];

/** One figure of one day, rule, station, category or type. An empty key is none. */
export interface Total {
  key: string;
  movement: Movement;
  points: number;
}

/** Null: it only moves points between the balance, the held and the pending. A refund that adds is `returned`. */
const MOVEMENT_OF: Record<EntryType, Movement | null> = {
  IMPORT: "imported",
  ADD: "earned",
  RECHARGE: "earned",
  CHARGING: "earned",
  INVITE: "earned",
  VERIFY: "earned",
  ACTION: "earned",
  CORRECT: "earned",
  ADJUST: "adjusted",
  FREEZE: null,
  UNFREEZE: null,
  CLOSE: "adjusted",
  DEDUCT: "redeemed",
  HOLD: null,
  CAPTURE: "redeemed",
  RELEASE: null,
  MATURE: null,
  REFUND: "takenBack",
  EXPIRE: "expired",
};

export const ENTRY_TYPES = Object.keys(MOVEMENT_OF) as EntryType[];

/** SQL for the figure that an entry belongs to. */
export const MOVEMENT = `CASE WHEN type = 'REFUND' AND ${OWED} > 0 THEN 'returned' ${Object.entries(
  MOVEMENT_OF,
)
  .map(([type, movement]) => (movement ? `WHEN type = '${type}' THEN '${movement}'` : ""))
  .join(" ")} END`;
