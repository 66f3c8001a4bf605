// The pages of one `PagedList` that are in memory, and what has to be stored once they have changed.
import {
  beside,
  compare,
  END,
  type PackedPage,
  type Page,
  packPage,
  type SortKey,
  START,
  unpackPage,
} from "./page.js";
import { cutIntoPages, homeAmong, sizeOf } from "./paging.js";

export interface ListKind {
  /** Stored with each page. */
  id: number;
  keyLength: number;
  /** How many numbers of it the account's row holds before some move to a page of their own. */
  mostInRow: number;
}

export interface KnownPage<Item> extends Page<Item> {
  /** It has a row of its own. The page in the account's row has none, and nor has one that has just been split off. */
  isStored: boolean;
  isChanged: boolean;
}

export interface SavedPages {
  inRow: PackedPage;
  written?: { from: SortKey; page: PackedPage }[];
  removed?: SortKey[];
}

/** Keeps an insert cheap while a batch piles items into one page. */
const MOST_ITEMS_TOGETHER = 1_024;

export class KnownPages<Item extends SortKey> {
  /** In order. */
  private readonly pages: KnownPage<Item>[];
  private mergedAway: KnownPage<Item>[] | undefined;

  constructor(
    private readonly kind: ListKind,
    inRow: PackedPage | null,
  ) {
    this.pages = [known(unpackPage<Item>(inRow), false)];
  }

  /** The page that this key belongs on, if it has been read. */
  find(key: SortKey): KnownPage<Item> | undefined {
    const first = this.pages[0] as KnownPage<Item>;
    if (first.from === START && first.until === END) return first;
    const place = this.countUpTo(key);
    const page = place > 0 ? this.pages[place - 1] : undefined;
    return page && (page.until === END || this.compare(key, page.until) < 0) ? page : undefined;
  }

  /** A page that it has already may have changed since, so that one stays. Gives how many numbers it has. */
  addStored(packed: PackedPage): number {
    const page = known(unpackPage<Item>(packed), true);
    if (!this.find(page.from)) this.pages.splice(this.countUpTo(page.from), 0, page);
    return sizeOf(page);
  }

  noteChange(page: KnownPage<Item>): void {
    page.isChanged = true;
    if (page.items.length === 0) this.mergeIntoEmpty(page);
    else if (page.items.length > MOST_ITEMS_TOGETHER) this.split(page);
  }

  /** Undefined if nothing has to be stored. The stretch around `now` goes into the account's row. */
  save(now: number): SavedPages | undefined {
    const { keyLength, mostInRow } = this.kind;
    const only = this.pages.length === 1 && !this.mergedAway ? this.pages[0] : undefined;
    if (only && !only.isChanged) return undefined;
    return only && sizeOf(only) <= mostInRow
      ? { inRow: packPage(only) }
      : this.cutAnew(now, keyLength, mostInRow);
  }

  private cutAnew(now: number, keyLength: number, mostInRow: number): SavedPages {
    const isToWrite = (page: KnownPage<Item>): boolean => page.isChanged || !page.isStored;
    const home = this.find([now, ...END]) ?? (this.pages.find(isToWrite) as KnownPage<Item>);
    const changed = this.pages.filter((page) => isToWrite(page) || page === home);
    let inRow: PackedPage | undefined;
    const outside: Page<Item>[] = [];
    for (const run of this.joined(changed)) {
      const isHome = this.compare(run.from, home.from) <= 0 && this.compare(home.from, run.until) < 0;
      const [earlier, kept, later] = isHome ? homeAmong(run, now, mostInRow, keyLength) : [run];
      if (kept) inRow = packPage(kept);
      for (const rest of [earlier, later]) if (rest) outside.push(...cutIntoPages(rest, keyLength));
    }
    const written = outside.map((page) => ({ from: page.from.slice(0, keyLength), page: packPage(page) }));
    const rewritten = new Set(written.map(({ from }) => from.join()));
    const removed = [...changed, ...(this.mergedAway ?? [])]
      .filter(({ isStored }) => isStored)
      .map(({ from }) => from.slice(0, keyLength))
      .filter((from) => !rewritten.has(from.join()));
    return { inRow: inRow as PackedPage, written, removed };
  }

  /** Pages that follow one another become one, so that those which have been emptied go. */
  private joined(pages: Page<Item>[]): Page<Item>[] {
    const runs: Page<Item>[] = [];
    for (const page of pages) {
      const run = runs.at(-1);
      if (!run || this.compare(run.until, page.from) !== 0) runs.push({ ...page });
      else {
        run.items.push(...page.items);
        run.until = page.until;
      }
    }
    return runs;
  }

  private split(page: KnownPage<Item>): void {
    const items = page.items.splice(MOST_ITEMS_TOGETHER / 2);
    const from = beside(page.items.at(-1) as Item, this.kind.keyLength, 1);
    this.pages.splice(this.countUpTo(from), 0, known({ from, until: page.until, items }, false));
    page.until = from;
  }

  /** Or each search for the soonest date would pass all the pages that earlier spends have emptied. */
  private mergeIntoEmpty(page: KnownPage<Item>): void {
    const place = this.countUpTo(page.from) - 1;
    const before = place > 0 ? this.pages[place - 1] : undefined;
    if (!before || before.items.length > 0 || this.compare(before.until, page.from) !== 0) return;
    before.until = page.until;
    before.isChanged = true;
    this.pages.splice(place, 1);
    this.mergedAway ??= [];
    this.mergedAway.push(page);
  }

  /** How many pages begin at `key` or before it. */
  private countUpTo(key: SortKey): number {
    let low = 0;
    for (let high = this.pages.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.compare((this.pages[middle] as Page<Item>).from, key) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private compare(a: SortKey, b: SortKey): number {
    return compare(a, b, this.kind.keyLength);
  }
}

function known<Item>({ from, until, items }: Page<Item>, isStored: boolean): KnownPage<Item> {
  return { from, until, items, isStored, isChanged: false };
}
