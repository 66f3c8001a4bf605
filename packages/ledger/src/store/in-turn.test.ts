import { leaveOpen } from "@points-ledger/test-kit/obstacles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { passGate } from "./commit-gate.js";
import { keepWithinBudgets } from "./rule-totals.js";

const assumed = { rulesKnown: 0, uncancelled: [], notYetCome: [] };
const drawOnBudget = (tx) => keepWithinBudgets(tx, new Map([["may", 9]]), [{ rule: "may", points: 1 }]);

test("a batch that waits its turn outlasts its lock timeout, which still holds afterwards", async () => {
  const site = await createSite();
  const ahead = await leaveOpen(
    site,
    "SELECT pg_advisory_xact_lock(7000110001), pg_advisory_xact_lock(7000110002)",
  );
  const turns = [
    (tx) => passGate(tx, assumed),
    (tx) => passGate(tx, { ...assumed, notYetCome: ["r"] }),
    drawOnBudget,
  ].map((takeTurn) =>
    site.db.transaction(async (tx) => {
      await tx.query("SET LOCAL lock_timeout = 20");
      await takeTurn(tx);
      return tx.query("SHOW lock_timeout");
    }),
  );
  const waiting = `SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event = 'advisory' AND query_start < now() - interval '100 ms'`;
  await expect.poll(() => site.db.query(waiting)).toHaveLength(3);
  await ahead.release();
  expect(await Promise.all(turns)).toEqual(Array(3).fill([{ lock_timeout: "20ms" }]));
});
