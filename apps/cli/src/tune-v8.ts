import { setFlagsFromString } from "node:v8";

const V8_FLAGS = [
  // V8 would let the heap grow to four times what is live. This limit costs 1% of speed and saves a fifth of memory.
  "--heap-growing-percent=150",
  // There is seldom a core to spare, and the collector then waits for threads that are not running.
  "--no-parallel-scavenge",
  // A batch's objects outlive one collection. V8 would take that to mean that they last, and make them in the old space.
  "--no-allocation-site-pretenuring",
];

/** For a process that works through events in batches. */
export function tuneV8(): void {
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
}
