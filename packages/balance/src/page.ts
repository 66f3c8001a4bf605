// A stretch of a `PagedList`, and how it is stored.

import { pack, unpack } from "msgpackr";

/** Whole numbers. An item's first few are its key. */
export type SortKey = readonly number[];

export const START: SortKey = [0, 0, 0];
export const END: SortKey = [Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];

/** Below 0 if `a` comes first. */
export function compare(a: SortKey, b: SortKey, keyLength: number): number {
  for (let place = 0; place < keyLength; place++) {
    if ((a[place] as number) < (b[place] as number)) return -1;
    if ((a[place] as number) > (b[place] as number)) return 1;
  }
  return 0;
}

/** The key just after this one, or just before it. */
export function beside(key: SortKey, keyLength: number, by: 1 | -1): SortKey {
  const beside = key.slice(0, keyLength);
  beside[keyLength - 1] = (key[keyLength - 1] as number) + by;
  return beside;
}

/** It holds every item from one key until just before another. A list's pages leave no gap between `START` and `END`. */
export interface Page<Item> {
  from: SortKey;
  until: SortKey;
  items: Item[];
}

/**
 * A storage format. Null stands for `START` or `END`. The items are one MessagePack array, which has each as its length
 * and its numbers. Each number is the difference from the one in its place in the item before, and mostly takes a byte or two.
 */
export type PackedPage = [from: SortKey | null, until: SortKey | null, items: Uint8Array];

export function packPage({ from, until, items }: Page<SortKey>): PackedPage {
  const flat: number[] = [];
  let before: SortKey = [];
  for (const item of items) {
    flat.push(item.length);
    for (let place = 0; place < item.length; place++)
      flat.push((item[place] as number) - (place < before.length ? (before[place] as number) : 0));
    before = item;
  }
  return [from === START ? null : from, until === END ? null : until, pack(flat)];
}

/** A list that has never had an item has no page. */
export function unpackPage<Item extends SortKey>(packed: PackedPage | null): Page<Item> {
  const flat: number[] = packed ? unpack(packed[2]) : [];
  const items: SortKey[] = [];
  let before: SortKey = [];
  for (let next = 0; next < flat.length; next += 1 + before.length) {
    const item = flat.slice(next + 1, next + 1 + (flat[next] as number));
    for (let place = Math.min(item.length, before.length) - 1; place >= 0; place--)
      item[place] = (item[place] as number) + (before[place] as number);
    items.push(item);
    before = item;
  }
  return { from: packed?.[0] ?? START, until: packed?.[1] ?? END, items: items as Item[] };
}
