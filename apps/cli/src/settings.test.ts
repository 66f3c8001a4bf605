import { callPoints } from "@points-ledger/test-kit/call-points";
import { add } from "@points-ledger/test-kit/events";
import { processOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

test("roles and commands that leave the settings unset go by the first role's, until they are changed", async () => {
  const site = await createSite();
  const points = (line, env = {}, input = undefined) =>
    callPoints(line.split(" "), { ...site.env, ...env }, { input });
  const first = processOf(site, "scheduler", { TIME_ZONE: "UTC", TYPE_CODES: "deduct:2, add:1" });
  await first.logged("started");
  const consumer = processOf(site, "consumer");
  await consumer.logged("started");

  const event = { ...add("a", "u", 5), type: 1, expiresAt: "2090-03-01 12:00:00" };
  expect(await points("send -", {}, JSON.stringify(event))).toMatchObject({ code: 0, stderr: "" });
  await expect.poll(site.entryCount).toBe(1);
  expect((await points("balance u --json")).stdout).toContain("2090-03-01T12:00:00.000Z");

  const tokyo = { TIME_ZONE: "Asia/Tokyo" };
  const [shown, tooEarly, ...refused] = await Promise.all([
    points("settings --json", tokyo),
    points("settings set TIME_ZONE Asia/Tokyo"),
    points("balance u", tokyo),
    points("send -", tokyo, JSON.stringify(event)),
  ]);
  expect(JSON.parse(shown.stdout)).toEqual({ TIME_ZONE: "UTC", TYPE_CODES: "ADD:1,DEDUCT:2" });
  expect(tooEarly).toMatchObject({ code: 1, stderr: expect.stringContaining("runs with UTC") });
  for (const one of refused)
    expect(one).toMatchObject({ code: 2, stderr: expect.stringContaining("the database has UTC") });

  await Promise.all([first.stop(), consumer.stop()]);
  expect(await points("settings set TIME_ZONE Asia/Tokyo", { TIME_ZONE: "UTC" })).toMatchObject({ code: 0 });
  expect((await points("settings")).stdout).toMatch(/^TIME_ZONE +Asia\/Tokyo$/m);
  expect((await points("balance u")).stdout).toContain("2090-03-01 21:00");
});

test.each([
  ["TIME_ZONE", "CST", "must name a place"],
  ["TIME_ZONE", " ", "needs a value"],
  ["TYPE_CODES", "ADD:1", "two different numbers"],
  ["RETRY_LIMIT", "3", "TIME_ZONE, TYPE_CODES"],
])("setting %s to %j is refused", async (name, value, cause) => {
  expect(await callPoints(["settings", "set", name, value], {})).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cause),
  });
});
