import { add } from "@points-ledger/test-kit/events";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { consumerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

test("while the recorded zone cannot be read, send refuses a time with no offset, and sends any other", async () => {
  const site = await createSite();
  await consumerOf(site);
  await site.db.query("ALTER TABLE point_setting RENAME TO unreadable");
  const send = (expiresAt, TIME_ZONE = "") =>
    runPoints(
      ["send", "-"],
      { ...site.env, TIME_ZONE },
      { input: JSON.stringify({ ...add(expiresAt, "u"), expiresAt }) },
    );
  const refused = { code: 1, stderr: expect.stringContaining("expiresAt has no offset") };
  expect(
    await Promise.all([
      send("2099-01-01"),
      send("2099-01-01 10:00"),
      send("2099-01-01T10:00+08:00"),
      send("2099-01-02", "Asia/Shanghai"),
    ]),
  ).toMatchObject([refused, refused, { code: 0 }, { code: 0 }]);
  await expect.poll(() => site.balance("u")).toBe(2);
});
