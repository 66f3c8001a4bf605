import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { POINTS_BIN, runPoints } from "@points-ledger/test-kit/points-process";
import { watchMemory } from "../rig/memory.js";
import { preciseNow } from "../rig/pacing.js";
import type { Rig } from "../rig/rig.js";
import { load, PRODUCT_SCHEMA } from "../rig/schemas.js";
import type { Sample } from "./sample.js";

const EARNS_EACH = 10;
const SAMPLE_MEMORY_MS = 100;
const [FROM, TO] = ["2026-03-01", "2026-03-31"];

const IN_FORCE = `payMethods: [CARD]
rules:
  - { name: charging, on: CHARGING, earn: { points: 1, perAmount: 1 } }
`;

const draftWith = (budget: string): string => `payMethods: [CARD]
rules:
  - { name: charging, on: CHARGING, earn: { points: 1, perAmount: 1 }, monthlyCap: 250, usableAfter: 7 days, expiresAfter: 1 year }
  - { name: nights, on: CHARGING, when: { hours: "22:00-06:00" }, earn: { points: 3, perKwh: 2 }, dailyCap: 20 }
  - { name: weekend, on: CHARGING, when: { weekdays: [SAT, SUN] }, earn: { times: 1, of: charging }, usableAfter: 0 days, expiresAfter: never }
  - { name: first, on: CHARGING, when: { first: true }, earn: { points: 200 }${budget} }
`;

// Each user charges for 30.00 every three days, at a time of their own. One in five has the last charge refunded.
const entriesOf = (users: number): string => `
  INSERT INTO points_change_record
    (user_id, seq, req_id, type, terms, point, balance_after, ref_seq, detail, event_time, create_time)
  SELECT 1e9::bigint + n, seq, seq || '-' || n, kind.type, terms, point, 0, ref_seq, detail::jsonb, time, time
  FROM (SELECT generate_series(1, ${EARNS_EACH + 1}) AS seq) AS places,
       LATERAL (SELECT generate_series(0, ${users - 1}, CASE WHEN seq > ${EARNS_EACH} THEN 5 ELSE 1 END) AS n) AS users,
       LATERAL (SELECT '${FROM} 00:00+08'::timestamptz + (seq - 1 + n * 7919::bigint % ${users} / ${users}::float8) * interval '72 hours' AS time) AS times,
       LATERAL (
         SELECT 'CHARGING', '{"orderNo":"' || seq || '-' || n || '","amount":"30","payMethod":"CARD","kwh":"21.5","stationId":"S' || n % 1000 || '"}',
                30, NULL::bigint, '{"rulesVersion":1,"awards":[{"rule":"charging","points":30}]}' WHERE seq <= ${EARNS_EACH}
         UNION ALL
         SELECT 'REFUND', '{"amount":"10"}', -10, ${EARNS_EACH}, '{"refunded":{"amount":"10","points":0}}' WHERE seq > ${EARNS_EACH}
       ) AS kind (type, terms, point, ref_seq, detail)`;

/** `points rules simulate` over a month. With a budget, it must take all users' earns together, in the order of time. */
export async function simulation(rig: Rig, events: number, kind: "caps" | "budget"): Promise<Sample> {
  const users = Math.ceil(events / EARNS_EACH);
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, { users: 0, entriesEach: 0 });
  await runPoints(["rules", "apply", "-"], { DATABASE_URL: url }, { input: IN_FORCE });
  await load(client, "points_change_record", entriesOf(users));
  await client.query("VACUUM ANALYZE points_change_record");

  const bonuses = kind === "budget" ? users * 100 : users * 200;
  const args = ["rules", "simulate", "-", `--from=${FROM}`, `--to=${TO}`, "--json"];
  const { output, ...sample } = await timeCommand(
    args,
    url,
    draftWith(kind === "budget" ? `, budget: ${bonuses}` : ""),
  );
  const { events: judged, rules } = JSON.parse(output);
  if (judged !== users * EARNS_EACH || rules[0].after !== users * 250 || rules[3].after !== bonuses)
    throw new Error(`the simulation is wrong: ${output}`);
  return sample;
}

export async function timeCommand(
  args: string[],
  url: string,
  input: string,
  read: (output: Readable) => Promise<string> = text,
): Promise<Sample & { output: string }> {
  const startedAt = preciseNow();
  const command = spawn(process.execPath, [POINTS_BIN, ...args], {
    env: { DATABASE_URL: url },
    stdio: ["pipe", "pipe", "inherit"],
  });
  command.stdin.end(input);
  const peak = watchMemory(command.pid as number);
  let peakMb = 0;
  // The figure goes with the process, so it is read as that runs.
  const timer = setInterval(() => {
    peakMb = peak() || peakMb;
  }, SAMPLE_MEMORY_MS);
  const [output, [code]] = await Promise.all([
    read(command.stdout),
    once(command, "exit").finally(() => clearInterval(timer)),
  ]);
  if (code !== 0) throw new Error(`points ${args.join(" ")} ended with ${code}`);
  return { output, worstMs: preciseNow() - startedAt, peakMb };
}
