/** Entries, timers or failures that each need an expectation to account for them. Any left at the end is a problem. */
export class Unclaimed<T> {
  private readonly byKey = new Map<string, T[]>();

  constructor(items: T[], keyOf: (item: T) => string) {
    for (const item of items) {
      const group = this.byKey.get(keyOf(item));
      if (group) group.push(item);
      else this.byKey.set(keyOf(item), [item]);
    }
  }

  has(key: string): boolean {
    return this.byKey.has(key);
  }

  claim(key: string): T[] {
    const group = this.byKey.get(key) ?? [];
    this.byKey.delete(key);
    return group;
  }

  rest(): T[] {
    return [...this.byKey.values()].flat();
  }
}
