import { balanceOf } from "@points-ledger/ledger";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase } from "@points-ledger/test-kit/database";
import { add } from "@points-ledger/test-kit/events";
import { consumerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

test("a time with no offset is in the ledger's zone, although send cannot read which that is", async () => {
  const site = await createSite({ TIME_ZONE: "America/New_York" });
  await consumerOf(site);
  const service = await createDatabase(["retry"]);
  await service.query("ALTER TABLE point_setting RENAME TO unreadable");
  const input = JSON.stringify({ ...add("r", "u"), expiresAt: "2099-01-01 10:00" });
  const env = { ...site.env, DATABASE_URL: service.url, TIME_ZONE: "" };
  expect(await callPoints(["send", "-"], env, { input })).toMatchObject({ code: 0 });
  await expect
    .poll(() => balanceOf(site.db, "u", site.context.clock()))
    .toMatchObject({ nextExpiries: [{ expiresAt: "2099-01-01T15:00:00.000Z" }] });
});
