import { expect, test } from "vitest";
import { obstacleTo, parseObstacle, storedObstacle } from "./obstacle.js";
import { parseRules } from "./parse.js";

const CHARGE = {
  event: { amount: "20", payMethod: "CARD", stationId: "007" },
  first: true,
  local: { day: "2027-03-15", clock: "23:00", weekday: "MON" },
};
const ruleWith = (keys, earn = "points: 1") =>
  parseRules(`payMethods: [CARD, BALANCE]\nrules: [{ name: r, on: CHARGING, earn: { ${earn} }, ${keys} }]`)
    .rules[0];

test.each([
  ["payMethod", "CARD", "BALANCE"],
  ["stationId", "007", "7"],
  ["from", "2027-03-15", "2027-03-16"],
  ["until", "2027-03-15", "2027-03-14"],
  ["hours", "23:00-07:00", "07:00-23:00"],
  ["weekdays", "Monday", "sun"],
  ["first", "true", "false"],
  ["minAmount", "20", "20.01"],
])("%s holds for %s, and not for %s", (condition, met, unmet) => {
  const obstacle = (part, value) => obstacleTo(ruleWith(`${part}: { ${condition}: "${value}" }`), CHARGE);
  expect(obstacle("when", met)).toBeUndefined();
  expect(obstacle("when", unmet)).toEqual({ kind: "unmet", condition });
  expect(obstacle("unless", met)).toEqual({ kind: "excluded", conditions: [condition] });
  expect(obstacle("unless", unmet)).toBeUndefined();
});

test.each([
  ["when.until", ruleWith("when: { minAmount: 99, until: 2026-12-31 }")],
  ["unless.payMethod+hours", ruleWith('unless: { hours: "22:00-24:00", payMethod: CARD }')],
  ["no kwh", ruleWith("", "points: 1, perKwh: 1")],
])("%s is stored, and read back", (stored, rule) => {
  const obstacle = obstacleTo(rule, CHARGE);
  expect(storedObstacle(obstacle)).toBe(stored);
  expect(parseObstacle(stored)).toEqual(obstacle);
});
