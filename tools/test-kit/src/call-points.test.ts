import { expect, test } from "vitest";
import { callPoints } from "./call-points.js";
import { runPoints } from "./points-process.js";
import { createSite } from "./site.js";

test("a call gives what a process of its own gives, whatever was called before", async () => {
  const { env } = await createSite();
  for (const [line, settings, input, code] of [
    ["rules check -", env, "rules: 七", 1],
    ["balance 七", env, undefined, 0],
    ["balance 七", {}, undefined, 2],
  ]) {
    const call = [line.split(" "), settings, { input }];
    expect(await callPoints(...call)).toEqual({ ...(await runPoints(...call)), code });
  }
});
