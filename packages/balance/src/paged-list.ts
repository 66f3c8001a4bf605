import { type KnownPage, KnownPages, type ListKind, type SavedPages } from "./known-pages.js";
import { beside, compare, END, type PackedPage, type SortKey, START } from "./page.js";

export { END, type ListKind, START };

/** Work that may need stored rows. It asks for them and yields, and when it is resumed they have been read. */
export type Reading<Result> = Generator<void, Result, void>;

export interface PageSource {
  /** Asks for the page that holds `key`, and so many more after it, or below zero before it. */
  askForPages(list: ListKind, key: SortKey, more: number): void;
}

/** A walk reads twice as many pages each time, up to this many. */
const MOST_READ_AHEAD = 256;
/** A hint is worth a few pages. An account with many events in one batch would otherwise ask for each. */
const MOST_HINTS = 4;
/** Long work pauses for a read even if it needs none. That lets other work run, and keeps its transaction from seeming idle. */
const MOST_ADDS_IN_A_ROW = 10_000;

/**
 * A sorted list of one account's, of any length. The stretch around the present is in the account's row, and for most
 * accounts that is all of it. The rest is in pages, which are read when something reaches them.
 *
 * An item is a key, its points, and perhaps more. Items are never changed in place, and none has 0 points.
 */
export class PagedList<Item extends SortKey> {
  isChanged = false;
  /** How many numbers it has read or added since it was last saved: a measure of both work and memory. */
  numbersTouched = 0;
  /** Undefined until something looks at the list. */
  private known: KnownPages<Item> | undefined;
  private reads = 0;
  private adds = 0;

  constructor(
    readonly kind: ListKind,
    private readonly source: PageSource,
    /** As stored in the account's row. */
    public inRow: PackedPage | null,
  ) {}

  get hasPages(): boolean {
    return this.inRow !== null && (this.inRow[0] ?? this.inRow[1]) !== null;
  }

  compare(a: SortKey, b: SortKey): number {
    return compare(a, b, this.kind.keyLength);
  }

  *get(key: SortKey): Reading<Item | undefined> {
    const { items } = this.pageOf(key) ?? (yield* this.read(key, 1));
    const item = items[this.placeOf(key, items)];
    return item && this.compare(item, key) === 0 ? item : undefined;
  }

  /** The first item with this key or a later one. */
  *from(key: SortKey): Reading<Item | undefined> {
    for (let next = key; ; ) {
      const { items, until } = this.pageOf(next) ?? (yield* this.read(next, 1));
      const place = this.placeOf(next, items);
      if (place < items.length) return items[place];
      if (until === END) return undefined;
      next = until;
    }
  }

  after(key: SortKey): Reading<Item | undefined> {
    return this.from(beside(key, this.kind.keyLength, 1));
  }

  *before(key: SortKey): Reading<Item | undefined> {
    for (let next = key; ; ) {
      const below = next === END ? END : beside(next, this.kind.keyLength, -1);
      const { items, from } = this.pageOf(below) ?? (yield* this.read(below, -1));
      const place = this.placeOf(next, items);
      if (place > 0) return items[place - 1];
      if (from === START) return undefined;
      next = from;
    }
  }

  /** The items from one key until just before another, or the first `most` of them. */
  *between(from: SortKey, until: SortKey, most = Infinity): Reading<Item[]> {
    const found: Item[] = [];
    for (let next = from; this.compare(next, until) < 0 && found.length < most; ) {
      const page = this.pageOf(next) ?? (yield* this.read(next, 1));
      const end = this.placeOf(until, page.items);
      for (let place = this.placeOf(next, page.items); place < end && found.length < most; place++)
        found.push(page.items[place] as Item);
      if (page.until === END) break;
      next = page.until;
    }
    return found;
  }

  /** Adds an item's points to those under its key, and gives the sum. */
  *add(item: SortKey): Reading<number> {
    const { keyLength } = this.kind;
    this.numbersTouched += item.length;
    if (++this.adds % MOST_ADDS_IN_A_ROW === 0) yield* this.read(item, 0);
    const page = this.pageOf(item) ?? (yield* this.read(item, 1));
    const { items } = page;
    const place = this.placeOf(item, items);
    const had = place < items.length && this.compare(items[place] as Item, item) === 0 && items[place];
    const sum = (item[keyLength] as number) + (had ? (had[keyLength] as number) : 0);
    if (item[keyLength] === 0) return sum;
    if (place === items.length) items.push(item as Item);
    else if (!had) items.splice(place, 0, item as Item);
    else if (sum === 0) items.splice(place, 1);
    else items[place] = had.with(keyLength, sum) as SortKey as Item;
    this.noteChange(page);
    return sum;
  }

  /** Puts an item in place of the one with its key. */
  *replace(item: Item): Reading<void> {
    const page = this.pageOf(item) ?? (yield* this.read(item, 1));
    page.items[this.placeOf(item, page.items)] = item;
    this.noteChange(page);
  }

  /** Says that the page with this key, and so many after it, will be needed. That only saves a round trip. */
  hint(key: SortKey, more = 0): void {
    if (!this.inRow) return;
    const [from, until] = this.inRow;
    const isInRow = (!from || this.compare(key, from) >= 0) && (!until || this.compare(key, until) < 0);
    if (!isInRow && this.reads++ < MOST_HINTS)
      this.source.askForPages(this.kind, key.slice(0, this.kind.keyLength), more);
  }

  /** Takes a page that it has asked for. */
  receive(packed: PackedPage): void {
    this.numbersTouched += this.pages().addStored(packed);
  }

  /** Brings `inRow` up to date, and forgets every other page. The caller must store what this returns. */
  save(now: number): SavedPages | undefined {
    const saved = this.known?.save(now);
    this.known = undefined;
    this.numbersTouched = 0;
    if (!saved) return undefined;
    this.inRow = saved.inRow;
    this.isChanged = true;
    return saved;
  }

  private *read(key: SortKey, direction: 1 | 0 | -1): Reading<KnownPage<Item>> {
    const more = direction * (Math.min(2 ** this.reads++, MOST_READ_AHEAD) - 1);
    this.source.askForPages(this.kind, key.slice(0, this.kind.keyLength), more);
    yield;
    const page = this.pageOf(key);
    if (!page) throw new Error("a page of the account is missing: run points verify");
    return page;
  }

  private noteChange(page: KnownPage<Item>): void {
    this.isChanged = true;
    this.pages().noteChange(page);
  }

  private pages(): KnownPages<Item> {
    this.known ??= new KnownPages(this.kind, this.inRow);
    return this.known;
  }

  private pageOf(key: SortKey): KnownPage<Item> | undefined {
    return this.pages().find(key);
  }

  /** Where the item with this key is, or belongs. */
  private placeOf(key: SortKey, items: Item[]): number {
    let low = 0;
    for (let high = items.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.compare(items[middle] as Item, key) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
