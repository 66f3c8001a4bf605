import { expect, test } from "vitest";
import type { Draft } from "../../api-types";
import { daysOfChange } from "./cost-days";

const file = (...days: [from: string, until: string][]): Draft => ({
  payMethods: [],
  rules: days.map(([from, until]) => ({
    name: "offer",
    on: "CHARGING",
    when: { from, until },
    earn: { points: "5" },
  })),
});
const MAY = file(["2031-05-01", "2031-05-31"]);

test.each([
  ["added", MAY, file()],
  ["called off", file(), MAY],
  ["cut short", file(["2031-05-01", "2031-05-03"]), MAY],
])("an offer that is %s is priced on all the days that it has or had", (_, draft, inForce) => {
  expect(daysOfChange(draft, inForce, "2031-01-01")).toEqual({ from: "2031-05-01", to: "2031-05-31" });
});
