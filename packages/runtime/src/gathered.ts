import { setImmediate as nextTurn } from "node:timers/promises";
import { InFlight } from "./in-flight.js";

/**
 * Lets callers who come together share one call of `run`, which gives a result for each of their items. A call starts
 * once what has already arrived has been read and fewer than `atOnce` are running, and always after its last caller came.
 */
export function gathered<Item, Result>(
  atOnce: number,
  run: (items: Item[]) => Promise<(Result | Promise<Result>)[]>,
): (item: Item) => Promise<Result> {
  const running = new InFlight();
  let next: { items: Item[]; results: ReturnType<typeof run> } | undefined;

  async function start(items: Item[]): ReturnType<typeof run> {
    await nextTurn();
    await running.below(atOnce);
    next = undefined;
    const results = run(items);
    running.add(results);
    return results;
  }

  return async (item) => {
    if (!next) {
      const items: Item[] = [];
      next = { items, results: start(items) };
    }
    const place = next.items.push(item) - 1;
    return (await next.results)[place] as Result;
  };
}
