import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { createDatabase } from "@points-ledger/test-kit/database";
import { postgresProgram } from "@points-ledger/test-kit/dump";
import { add, deduct } from "@points-ledger/test-kit/events";
import { consumerOf, mailOf, producerOf, retryJobOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";

test("restore a dump, resend and verify, as docs/runbook.md says", async () => {
  const service = await createDatabase(["retry"]);
  const site = await createSite({ OUTBOX_URLS: service.url });
  await mailOf(site);
  const roles = [await consumerOf(site), await retryJobOf(site)];
  const [own, shared] = [await producerOf(site, { databaseUrl: service.url }), await producerOf(site)];
  const insert = (event) =>
    service.query("INSERT INTO retry_message (content) VALUES ($1)", [JSON.stringify(event)]);
  const since = new Date(Date.now() - 1_000).toISOString();

  await own.send(add("before", "u", 1));
  await insert(deduct("discarded", "v", 1));
  await expect.poll(async () => (await site.retryRows()).map(({ reason }) => reason)).toContain("waiting");
  await site.db.query("UPDATE retry_message SET status = 3 WHERE req_id = 'discarded'");
  await expect.poll(() => site.balance("u")).toBe(1);
  const folder = mkdtempSync(join(tmpdir(), "points-dump-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await postgresProgram("pg_dump", site.db.url, ["--format=custom", "--file=points.dump"], folder);

  await own.send(add("copied in the service's database", "u", 10));
  await insert(add("outbox", "u", 100));
  await insert(add("enough for the discarded debit", "v", 5));
  await shared.send(add("copied only in the ledger's database", "u", 1_000));
  await Promise.all([own.close(), shared.close()]);
  await expect.poll(() => Promise.all([site.balance("u"), site.balance("v")])).toEqual([1_111, 5]);
  await expect.poll(() => service.query("SELECT FROM retry_message WHERE status = 0")).toEqual([]);
  await Promise.all(roles.map((role) => role.stop()));

  const empty = await createDatabase([]);
  await postgresProgram("pg_restore", empty.url, ["--exit-on-error", "points.dump"], folder);
  const restored = await createSite({ ...site.env, DATABASE_URL: empty.url }, empty);
  expect(await restored.balance("u")).toBe(1);
  const resend = () => callPoints(["resend", "--since", since, "--json"], restored.env);
  expect(JSON.parse((await resend()).stdout)).toMatchObject({ missing: 3, allSent: true });

  await consumerOf(restored);
  await expect.poll(() => Promise.all([restored.balance("u"), restored.balance("v")])).toEqual([111, 5]);
  const [again, verified] = await Promise.all([resend(), callPoints(["verify"], restored.env)]);
  expect(JSON.parse(again.stdout)).toMatchObject({ missing: 0 });
  expect([verified.code, await restored.entryCount()]).toEqual([0, 4]);
});
