import { saveCopies } from "@points-ledger/retry";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { survey } from "./survey.js";

test("a fired timer, or another team's message, does not pass for an event that waits for a consumer", async () => {
  const site = await createSite();
  const { db, context } = site;
  const queue = { look: async () => ({ queue: { state: "missing" } }) };
  const parts = { db, clock: context.clock, queue, settings: site.settings() };
  async function waitsAfter(exchange) {
    await saveCopies(db, [{ bytes: Buffer.from("{}"), exchange }]);
    return (await survey(parts, async () => undefined)).stored.hasUnreadSends;
  }
  expect(await waitsAfter("points.timers")).toBe(false);
  expect(await waitsAfter(site.env.AMQP_EXCHANGE)).toBe(true);
});
