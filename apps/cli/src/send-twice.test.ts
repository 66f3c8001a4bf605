import { callPoints } from "@points-ledger/test-kit/call-points";
import { deduct } from "@points-ledger/test-kit/events";
import { consumerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

test("a file whose events fail is sent twice, and each is at stake once", async () => {
  const site = await createSite();
  await consumerOf(site);
  const charge = {
    type: "CHARGING",
    reqId: "a",
    userId: "u",
    orderNo: "o",
    amount: "30",
    payMethod: "SHELLS",
  };
  const input = [charge, deduct("b", "u", 20)].map((event) => JSON.stringify(event)).join("\n");
  for (const rows of [2, 4]) {
    expect(await callPoints(["send", "-"], site.env, { input })).toMatchObject({ code: 0 });
    await expect.poll(site.retryRows).toHaveLength(rows);
  }
  const { stdout } = await callPoints(["failures", "replay", "--all", "--json"], site.env);
  expect(JSON.parse(stdout)).toMatchObject({ rows: 2, amount: "30", debits: 20 });
});
