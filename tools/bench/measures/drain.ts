import type pg from "pg";
import type { Contender } from "../rig/contenders.js";
import type { Rig } from "../rig/rig.js";
import { numberFrom } from "../rig/sql.js";
import { Expectation, messagesOf, type Population, type Workload } from "../workloads/workload.js";
import { balancesIn, checkBalances, newRecords } from "./balances.js";
import { growthToStop, rateOfCommits } from "./commits.js";
import type { Sample } from "./sample.js";
import { checkQueued, watchWork } from "./watch.js";

export interface Drain {
  contender: Contender;
  population: Population;
  workload: Workload;
  count: number;
  workers?: number;
  /** Throws if something other than the balances is wrong. */
  check?(client: pg.Client, count: number): Promise<void>;
}

/** Fills the queue, and only then starts the workers. */
export async function drain(rig: Rig, plan: Drain): Promise<Sample> {
  const { contender, population, workload, count, workers: copies = 1 } = plan;
  const { schema } = contender;
  const { url, client } = await rig.databases.fresh(schema, population);
  const expected = new Expectation(population, population.history && (await balancesIn(client, schema)));
  const backlog = await contender.createBacklog(rig);
  await backlog.fill(messagesOf(workload(count, expected)));
  await client.query("CHECKPOINT");

  const workers = await Promise.all(Array.from({ length: copies }, () => contender.start(rig, url)));
  // The first of several is at work while the others still load.
  const since = copies > 1 ? Date.now() : 0;
  const usage = await watchWork(workers, backlog.waiting, () => growthToStop(client, schema.records));
  await checkBalances(client, schema, expected);
  await plan.check?.(client, count);
  await Promise.all(workers.map((worker) => worker.stop()));
  // Whatever was not acknowledged is back by now.
  await checkQueued(backlog, 0);
  await backlog.remove();
  // Balances say nothing of expiry dates, which only these runs change.
  if (population.overduePoints) await schema.verify?.(url);

  const bytesPerEntry = await numberFrom(
    client,
    `SELECT pg_total_relation_size('${schema.records}')::float8 / count(*) FROM ${schema.records}`,
  );
  return { ...(await rateOfCommits(client, newRecords(schema), count, since)), ...usage, bytesPerEntry };
}
