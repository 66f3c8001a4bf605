// What an account's row holds besides its balance. All of this is a storage format.

import type { ListKind, PackedPage } from "@points-ledger/balance";
import { Packr } from "msgpackr";

/** The sizes keep a row under about 1.5 KB, and leave room for the weeks that most late events reach back. */
export const LISTS = {
  journal: { id: 0, keyLength: 3, mostInRow: 135 },
  expiries: { id: 1, keyLength: 1, mostInRow: 240 },
  withheld: { id: 2, keyLength: 3, mostInRow: 160 },
  days: { id: 3, keyLength: 2, mostInRow: 210 },
} as const satisfies Record<string, ListKind>;

/** What is unusual about an account, so that an ordinary one is spared the look-ups. */
export interface Marks {
  /** None of its delayed events is due before this time. */
  nextDue?: number;
  /** When its latest refund of a whole order happened. */
  orderRefundedAt?: number;
  /** How many of its events are waiting for the one that they refer to. */
  earlyEvents?: number;
  /** Absent while it is active. */
  status?: "frozen" | "closed";
  /** When the latest FREEZE or UNFREEZE happened. */
  statusAt?: number;
  /** It is closed, and its entries no longer say what they were for. */
  erased?: true;
}

export type AccountState = [
  asOf: number,
  expiring: number,
  held: number,
  pending: number,
  journal: PackedPage | null,
  expiries: PackedPage | null,
  withheld: PackedPage | null,
  days: PackedPage | null,
  tallyNames: string[],
  tallyTotals: number[],
  marks: Marks | null,
];

const packr = new Packr({ useRecords: false });

/** As MessagePack. */
export function pack(value: AccountState | PackedPage): Uint8Array {
  return packr.pack(value);
}

/** An account that has only been opened has no bytes. */
export const NO_STATE: Uint8Array = new Uint8Array();

export function unpackState(bytes: Uint8Array): AccountState {
  return bytes.length === 0 ? [0, 0, 0, 0, null, null, null, null, [], [], null] : packr.unpack(bytes);
}

export function unpackPageRow(bytes: Uint8Array): PackedPage {
  return packr.unpack(bytes);
}
