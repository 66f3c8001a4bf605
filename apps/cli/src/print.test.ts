import { expect, onTestFinished, test, vi } from "vitest";
import { printTable } from "./print.js";

test("a Chinese character takes two places in a table", () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  printTable(
    ["rule", "points"],
    [
      ["周末双倍", 5],
      ["charging", 120],
    ],
  );
  expect(log.mock.calls.flat()).toEqual(["rule      points", "周末双倍       5", "charging     120"]);
});
