import { expect, test } from "vitest";
import { gathered } from "./gathered.js";

function calls(atOnce) {
  const started = [];
  const ask = gathered(atOnce, (items) => new Promise((end, fail) => started.push({ items, end, fail })));
  return { started, ask };
}

test("callers who come together share a call, and each gets their own result", async () => {
  const { started, ask } = calls(2);
  const answers = Promise.all([ask("a"), ask("b")]);
  await expect.poll(() => started).toMatchObject([{ items: ["a", "b"] }]);
  started[0].end(["A", Promise.resolve("B")]);
  expect(await answers).toEqual(["A", "B"]);
});

test("a caller never joins a call that has begun, and a failure reaches only its own callers", async () => {
  const { started, ask } = calls(1);
  const first = ask("a");
  await expect.poll(() => started).toHaveLength(1);
  const second = ask("b");
  await new Promise(setImmediate);
  const third = ask("c");
  started[0].fail(new Error("down"));
  await expect(first).rejects.toThrow("down");
  await expect.poll(() => started).toMatchObject([{ items: ["a"] }, { items: ["b", "c"] }]);
  started[1].end(["B", "C"]);
  expect([await second, await third]).toEqual(["B", "C"]);
});
