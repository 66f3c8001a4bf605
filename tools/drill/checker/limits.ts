import type { Limit } from "./expectation.js";
import type { Problem } from "./verdict.js";

/** Which event gets the last points under a cap or a budget depends on their order. What they get together does not. */
export class Limits {
  private readonly pools = new Map<string, { most: number; asked: number; given: number; cut: number }>();

  note({ pool: name, most, asks }: Limit, given: number): void {
    const pool = this.pools.get(name) ?? { most, asked: 0, given: 0, cut: 0 };
    pool.asked += asks;
    pool.given += given;
    if (given > 0 && given < asks) pool.cut++;
    this.pools.set(name, pool);
  }

  /** How many limits, of those whose name begins so, turned points down. */
  reached(prefix = ""): number {
    return [...this.pools].filter(([name, { asked, most }]) => name.startsWith(prefix) && asked > most)
      .length;
  }

  problems(): Problem[] {
    return [...this.pools]
      .filter(([, { most, asked, given, cut }]) => given !== Math.min(asked, most) || cut > 1)
      .map(([name, pool]) => ({
        kind: "wrong",
        detail: `the limit "${name}" came to ${JSON.stringify(pool)}`,
      }));
  }
}
