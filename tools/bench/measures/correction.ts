import { runPoints } from "@points-ledger/test-kit/points-process";
import { points } from "../rig/command.js";
import { postHistory } from "../rig/history.js";
import type { Rig } from "../rig/rig.js";
import { PRODUCT_SCHEMA } from "../rig/schemas.js";
import { numberFrom } from "../rig/sql.js";
import { DAY_MS, type PastEvent, userIdOf } from "../workloads/workload.js";
import type { Sample } from "./sample.js";
import { timeCommand } from "./simulation.js";

const EARNS_EACH = 10;
const DAYS = 30;

const rulesPaying = (points: number): string => `payMethods: [CARD]
rules:
  - { name: charging, on: CHARGING, earn: { points: ${points}, perAmount: 1 }, expiresAfter: 1 year }
`;

function* charges(users: number, start: number): Iterable<PastEvent> {
  const count = users * EARNS_EACH;
  for (let n = 0; n < count; n++) {
    const [reqId, userId] = [`c${n}`, userIdOf(n % users)];
    const event = { type: "CHARGING", reqId, orderNo: reqId, userId, amount: 30, payMethod: "CARD" } as const;
    yield { time: start + Math.floor((n / count) * DAYS * DAY_MS), event };
  }
}

/** `points rules correct` over a month in which every charge earned a hundred times too much. */
export async function correction(rig: Rig, events: number): Promise<Sample> {
  const users = Math.ceil(events / EARNS_EACH);
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, { users: 0, entriesEach: 0 });
  await runPoints(["rules", "apply", "-"], { DATABASE_URL: url }, { input: rulesPaying(100) });
  const start = Date.now() - (DAYS + 1) * DAY_MS;
  await postHistory(url, charges(users, start));
  await client.query("VACUUM ANALYZE");

  const args = ["rules", "correct", "-", `--from=${start}`, `--to=${Date.now()}`, "--note=a typo"];
  const { output, ...sample } = await timeCommand(args, url, rulesPaying(1));
  const right = await numberFrom(
    client,
    `SELECT count(*) FROM point_account WHERE balance = ${30 * EARNS_EACH}`,
  );
  if (right !== users) throw new Error(`the correction is wrong: ${output}`);
  await points(["verify"], url);
  return sample;
}
