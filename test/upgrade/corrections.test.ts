import { correctEarns, Ledger, rulesInForce } from "@points-ledger/ledger";
import { openDatabase } from "@points-ledger/postgres";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { upgradedSite } from "@points-ledger/test-kit/upgrade";
import { expect, onTestFinished, test } from "vitest";

const ZONE = "Asia/Shanghai";

test.each(["0.1", "0.2"])("the earns of %s can be corrected, and its accounts closed", async (release) => {
  const site = await upgradedSite({}, release);
  const { clock } = site.context;
  const db = openDatabase(site.db.url, { patient: true });
  onTestFinished(() => db.close());
  const { payMethods, actions = ["none"] } = (await rulesInForce(db)).rules;
  const correct = (points, dryRun) => {
    const rules = ["RECHARGE", "CHARGING", "INVITE", "VERIFY", "ACTION"].map((on) => ({
      name: on.toLowerCase(),
      on,
      earn: { points },
    }));
    const source = JSON.stringify({ payMethods, actions, rules });
    return correctEarns(
      { db, clock, zone: ZONE, ledger: new Ledger(ZONE, clock) },
      { source, start: 0, end: clock(), actor: "ops", note: "a typo", dryRun },
    );
  };
  // The form in which 0.1 noted a refund of all of an earn that had no amount.
  await db.transaction((tx) =>
    tx.query(`SET LOCAL session_replication_role = replica;
      UPDATE points_change_record SET detail = jsonb_set(detail, '{refunded}', (detail -> 'refunded') || '{"amount": "0", "points": 100}')
      WHERE req_id = 'debtor:refund' AND detail -> 'refunded' ? 'posted'`),
  );
  const { earns, judged } = await correct(5_000);
  expect([earns, await site.mismatches()]).toEqual([judged, []]);
  expect((await correct(5_000, true)).earns).toBe(0);
  const keptAfterAll = await db.query(
    `SELECT DISTINCT fix.detail #> '{refunded,kept}' AS kept FROM points_change_record AS fix
     JOIN points_change_record AS refund USING (user_id, ref_seq) WHERE fix.type = 'CORRECT' AND refund.terms::jsonb ? 'all'`,
  );
  expect(keptAfterAll).toEqual([{ kept: [0] }]);

  const intake = await site.openIntake();
  const users = await db.query(`SELECT user_id AS "userId" FROM point_account`);
  const postToAll = (event) =>
    Promise.all(
      users.map(({ userId }) =>
        intake.submit({
          via: "http",
          bytes: bytesOf({ ...event, userId, reqId: `${event.type}-${userId}` }),
        }),
      ),
    );
  await postToAll({ type: "CLOSE", note: "asked" });
  site.context.jump(400 * 86_400_000);
  await postToAll({ type: "ADD", point: 5 });
  expect((await correct(7)).earns).toBe(0);
  const owing = await db.query(
    `SELECT user_id FROM points_change_record GROUP BY 1
     HAVING sum(point) <> 0 OR sum(held) <> 0 OR sum(pending) <> 0`,
  );
  expect([owing, await site.mismatches()]).toEqual([[], []]);
});
