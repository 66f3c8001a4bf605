import type { PublishFailure } from "@points-ledger/broker";

/**
 * How many messages may be unconfirmed at once. What one listener's full queue refuses, every other listener has had, and
 * gets again at each try. So after a refusal the window is about as wide as what got through, and it doubles from there.
 */
export class SendWindow {
  size: number;

  constructor(private readonly widest: number) {
    this.size = widest;
  }

  /** Publishes in order, a window at a time, and stops after the first window with a failure. */
  async send<Item>(
    items: Item[],
    publish: (item: Item) => Promise<PublishFailure | undefined>,
  ): Promise<{ confirmed: Set<Item>; failure?: PublishFailure }> {
    const confirmed = new Set<Item>();
    while (confirmed.size < items.length) {
      const window = items.slice(confirmed.size, confirmed.size + this.size);
      const failures = await Promise.all(window.map(publish));
      const through = window.filter((_, index) => !failures[index]);
      for (const item of through) confirmed.add(item);
      const failure = failures.find(Boolean);
      if (failure) {
        this.size = Math.max(1, Math.floor(through.length / 2));
        return { confirmed, failure };
      }
      this.size = Math.min(this.size + window.length, this.widest);
    }
    return { confirmed };
  }
}
