import { callPoints } from "@points-ledger/test-kit/call-points";
import { uniqueName } from "@points-ledger/test-kit/database";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { rabbitOf } from "@points-ledger/test-kit/rabbit";
import { processOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

test("an import turns the feed on before any role has run, and only `feed off` ends it", async () => {
  const exchange = uniqueName();
  const site = await createSite({ AMQP_CHANGES_EXCHANGE: exchange });
  const received = await (await rabbitOf(site)).listen(exchange, "topic", "entry.IMPORT");
  const input = '{"userId":"u","balance":70}';
  expect(await callPoints(["import", "-"], site.env, { input })).toMatchObject({ code: 0 });

  const scheduler = processOf(site, "scheduler");
  await expect
    .poll(() => received.map(({ content }) => JSON.parse(String(content))))
    .toMatchObject([{ userId: "u", point: 70, balance: 70 }]);
  expect(await callPoints(["feed", "off"], site.env)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/the scheduler on .* has AMQP_CHANGES_EXCHANGE/),
  });
  expect(await runPoints(["consumer"], { ...site.env, AMQP_CHANGES_EXCHANGE: "other" })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(`is other here, but the scheduler on .* runs with ${exchange}`),
  });

  await scheduler.stop("SIGTERM");
  expect((await callPoints(["feed", "off"], site.env)).stdout).toBe(
    `The change feed to ${exchange} is off.\n`,
  );
  expect(await site.db.query("SELECT FROM point_feed")).toEqual([]);
});
