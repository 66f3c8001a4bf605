import { stat } from "node:fs/promises";
import { expect, test } from "vitest";
import { within } from "./timing.js";

test("work that never ends is given up", async () => {
  expect(await within(10, new Promise(() => {}))).toBeUndefined();
});

test("an answer is not late because this process was held up", async () => {
  const twoRoundTrips = stat(".").then(() => stat("."));
  const answer = within(500, twoRoundTrips);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  expect(await answer).toBeDefined();
});
