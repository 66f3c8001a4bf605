import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assertMigrated, migrate } from "@points-ledger/postgres";
import { createDatabase, MIGRATIONS_DIR } from "@points-ledger/test-kit/database";
import { mailOf, retryJobOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, onTestFinished, test } from "vitest";

/** The `retry` tables as release 0.2 made and recorded them. */
async function release02() {
  const folder = await mkdtemp(join(tmpdir(), "points-migrations-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await cp(MIGRATIONS_DIR, folder, { recursive: true });
  const path = join(folder, "retry/meta/_journal.json");
  const journal = JSON.parse(await readFile(path, "utf8"));
  await writeFile(path, JSON.stringify({ ...journal, entries: journal.entries.slice(0, 2) }));
  const db = await createDatabase([]);
  await migrate(db, folder, ["retry"]);
  await db.query("DELETE FROM point_migration; INSERT INTO point_migration VALUES ('retry', 1)");
  return { db, folder };
}

test("after the upgrade nobody is told twice, and a trouble that was open is called over", async () => {
  const { db } = await release02();
  await db.query(`
    INSERT INTO retry_message (content, status, reason, req_id, alert_no) VALUES
      ('', 2, 'invalid', 'req-told', nextval('retry_alert_no')), ('', 2, 'invalid', 'req-untold', NULL);
    INSERT INTO retry_alert VALUES ('on-call@example.com', 1, now(), 0);
    INSERT INTO trouble_notice VALUES
      ('on-call@example.com', 'broker_unreachable', true, '2026-05-01 08:00Z', '2026-05-01 08:05Z', NULL),
      ('on-call@example.com', 'broker_blocked', false, '2026-04-01Z', '2026-04-02Z', NULL)`);
  await migrate(db, MIGRATIONS_DIR, ["retry"]);
  const site = await createSite({ ALERT_AFTER: "200ms" }, db);
  const { mails } = await mailOf(site);
  await retryJobOf(site);

  await expect
    .poll(() => mails.map(({ subject }) => subject).sort())
    .toEqual(["[points] 1 event ran out of retries", "[points] Resolved: RabbitMQ is back"]);
  const text = mails.map((mail) => mail.text).join();
  expect(text).toContain("began at 2026-05-01 16:00 Asia/Shanghai");
  expect(new Set(text.match(/req-\w+/g))).toEqual(new Set(["req-untold"]));
});

test("an earlier release does not start on the new tables", async () => {
  const { db, folder } = await release02();
  await migrate(db, MIGRATIONS_DIR, ["retry"]);
  // This is all that 0.2 asks.
  expect(await db.query("SELECT FROM point_migration WHERE table_set = 'retry' AND step >= 1")).toEqual([]);
  await expect(assertMigrated(db, folder, ["retry"])).rejects.toThrow("migrated by a later version");
});
