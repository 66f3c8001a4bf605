import type pg from "pg";
import type { Contender } from "../rig/contenders.js";
import { atRate, preciseNow } from "../rig/pacing.js";
import type { Rig } from "../rig/rig.js";
import type { Schema } from "../rig/schemas.js";
import { openSender } from "../rig/sender.js";
import { spreadAdds } from "../workloads/adds.js";
import { Expectation, type Population } from "../workloads/workload.js";
import { checkBalances, newRecords } from "./balances.js";
import { COMMIT_TIME, growthToStop } from "./commits.js";
import type { Sample } from "./sample.js";
import { percentilesOf } from "./statistics.js";

export const EVENTS_PER_SECOND = 500;
/** Ten seconds' worth: at this rate V8 takes that long to optimise the code. */
const WARM_UP = 10 * EVENTS_PER_SECOND;

/** From the call of `send` to the commit time that PostgreSQL recorded, which is read after the run. */
export async function latency(
  rig: Rig,
  contender: Contender,
  population: Population,
  count: number,
): Promise<Sample> {
  const { url, client } = await rig.databases.fresh(contender.schema, population);
  const expected = new Expectation(population);
  const events = [...spreadAdds(WARM_UP + count, expected)];
  const backlog = await contender.createBacklog(rig);
  // Or the copies of earlier runs would bring autovacuum into this one.
  await rig.admin.query("TRUNCATE message_copy");
  await client.query("CHECKPOINT");
  const worker = await contender.start(rig, url);
  const sender = await openSender(rig.amqpUrl, rig.databases.senderUrl);

  const sentAt = new Map<string, number>();
  const timed = events.slice(WARM_UP);
  // A cold worker falls behind. It catches up between the two, or the timed events would wait behind the others.
  for (const phase of [events.slice(0, WARM_UP), timed]) {
    await atRate(EVENTS_PER_SECOND, phase, (event) => {
      sentAt.set(event.reqId, preciseNow());
      return sender.send(event);
    });
    await growthToStop(client, contender.schema.records);
  }
  await checkBalances(client, contender.schema, expected);
  await Promise.all([sender.close(), worker.stop()]);
  await backlog.remove();

  return percentilesOf((await waitsSince(client, contender.schema, sentAt)).slice(WARM_UP));
}

/** For each reqId in turn, the milliseconds from when it was sent to its entry's commit. */
export async function waitsSince(
  client: pg.Client,
  schema: Schema,
  sentAt: Map<string, number>,
): Promise<number[]> {
  const { rows } = await client.query<{ req_id: string; time: number }>(
    `SELECT req_id, ${COMMIT_TIME} AS time FROM ${newRecords(schema)}`,
  );
  const committedAt = new Map(rows.map((row) => [row.req_id, row.time]));
  const waits = [...sentAt].map(([reqId, time]) => Number(committedAt.get(reqId)) - time);
  if (!waits.every((wait) => wait > 0))
    throw new Error("an event has no commit after its send: PostgreSQL's clock must be this process's");
  return waits;
}
