// Where a `PagedList` is cut: which items stay in the account's row, and which share a page.
import { beside, type Page, type SortKey } from "./page.js";

/** About 1.5 KB, which PostgreSQL stores as it is. */
const NUMBERS_PER_PAGE = 600;
/** Late events mostly reach only a little way back. */
const FEW_PAST_ITEMS = 4;

export function sizeOf({ items }: Page<SortKey>): number {
  return items.reduce((sum, item) => sum + item.length, 0);
}

/**
 * Splits off the stretch that stays in the row. If not all fits, that is the items around `now`, rather those to come
 * than those gone by, and it leaves a third of the room free so that the next events write no page.
 */
export function homeAmong<Item extends SortKey>(
  run: Page<Item>,
  now: number,
  most: number,
  keyLength: number,
): [earlier: Page<Item> | undefined, home: Page<Item>, later: Page<Item> | undefined] {
  const { items } = run;
  if (sizeOf(run) <= most) return [undefined, run, undefined];
  const present = items.findLastIndex(([time = 0]) => time <= now) + 1;
  let [start, end, room] = [present, present, (most * 2) / 3];
  const takes = (item: Item | undefined): boolean => {
    if (!item || item.length > room) return false;
    room -= item.length;
    return true;
  };
  while (present - start < FEW_PAST_ITEMS && takes(items[start - 1])) start--;
  while (takes(items[end])) end++;
  while (takes(items[start - 1])) start--;
  return [
    start > 0 ? stretch(run, 0, start, keyLength, false) : undefined,
    stretch(run, start, end, keyLength, end === items.length),
    end < items.length ? stretch(run, end, items.length, keyLength, true) : undefined,
  ];
}

export function cutIntoPages<Item extends SortKey>(run: Page<Item>, keyLength: number): Page<Item>[] {
  const pages: Page<Item>[] = [];
  let [start, numbers] = [0, 0];
  for (const [place, item] of run.items.entries()) {
    if (place > start && numbers + item.length > NUMBERS_PER_PAGE) {
      pages.push(stretch(run, start, place, keyLength, false));
      [start, numbers] = [place, 0];
    }
    numbers += item.length;
  }
  return [...pages, stretch(run, start, run.items.length, keyLength, true)];
}

function stretch<Item extends SortKey>(
  { from, until, items }: Page<Item>,
  start: number,
  end: number,
  keyLength: number,
  isLast: boolean,
): Page<Item> {
  return {
    from: start > 0 ? beside(items[start - 1] as Item, keyLength, 1) : from,
    until: isLast ? until : beside(items[end - 1] as Item, keyLength, 1),
    items: items.slice(start, end),
  };
}
