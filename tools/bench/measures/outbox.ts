import { atRate, keepInFlight, preciseNow, until } from "../rig/pacing.js";
import { createQueue } from "../rig/queue.js";
import { startRetryJob } from "../rig/retry-job.js";
import type { Rig } from "../rig/rig.js";
import { PRODUCT_SCHEMA } from "../rig/schemas.js";
import { type OutboxPlace, openService } from "../rig/services.js";
import { numberFrom } from "../rig/sql.js";
import { startRole } from "../rig/worker.js";
import { spreadAdds } from "../workloads/adds.js";
import { Expectation, type Message, messagesOf, type Population } from "../workloads/workload.js";
import { checkBalances, newRecords } from "./balances.js";
import { rateOfCommits } from "./commits.js";
import { waitsSince } from "./latency.js";
import type { Sample } from "./sample.js";
import { percentilesOf } from "./statistics.js";
import { watchWork } from "./watch.js";

/** Few enough that each event finds everything idle, and out of step with the job's polls. */
export const IDLE_PER_SECOND = 17;
const ROWS_PER_INSERT = 1_000;
/** Untimed, so that V8 has compiled the path. */
const WARM_UP = 5_000;

/** A consumer, a queue, an outbox with `backlog` in it, and then the retry job that joins them. */
async function deploy(rig: Rig, place: OutboxPlace, population: Population, backlog: Message[]) {
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, population);
  const service = await openService(rig, place, url);
  const batches = Array.from({ length: Math.ceil(backlog.length / ROWS_PER_INSERT) }, (_, index) =>
    backlog.slice(index * ROWS_PER_INSERT, (index + 1) * ROWS_PER_INSERT),
  );
  await keepInFlight(1, batches, service.insert);
  await client.query("CHECKPOINT");
  const queue = await createQueue(rig.amqp);
  const consumer = await startRole(rig, "consumer", url);
  const job = await startRetryJob(rig, url, service.outboxUrl);
  return {
    client,
    service,
    workers: [consumer, job],
    remaining: async () => Number(await service.hasPending()) + (await queue.waiting()),
    // Two roles' heartbeats and receipts commit too often for a pause in the commits to show the end.
    backlogApplied: () =>
      until(
        "the last entry",
        async () =>
          (await numberFrom(client, `SELECT count(*) FROM ${newRecords(PRODUCT_SCHEMA)}`)) >= backlog.length,
      ),
    async stop() {
      await Promise.all([job.stop(), consumer.stop()]);
      await Promise.all([queue.remove(), service.close()]);
    },
  };
}

/** From rows that wait in an outbox to their entries in the ledger. The first `untimedMs` of the run do not count. */
export async function drainOutbox(
  rig: Rig,
  place: OutboxPlace,
  population: Population,
  count: number,
  untimedMs?: number,
): Promise<Sample> {
  const expected = new Expectation(population);
  const backlog = [...messagesOf(spreadAdds(count, expected))];
  const { client, workers, remaining, backlogApplied, stop } = await deploy(rig, place, population, backlog);
  const since = untimedMs && Date.now() + untimedMs;
  const usage = await watchWork(workers, remaining, backlogApplied);
  await checkBalances(client, PRODUCT_SCHEMA, expected);
  await stop();
  return { ...(await rateOfCommits(client, newRecords(PRODUCT_SCHEMA), count, since)), ...usage };
}

/** From the call of an INSERT to the commit of its entry. */
export async function outboxLatency(
  rig: Rig,
  place: OutboxPlace,
  population: Population,
  count: number,
): Promise<Sample> {
  const expected = new Expectation(population);
  const messages = [...messagesOf(spreadAdds(WARM_UP + count, expected))];
  const { client, service, backlogApplied, stop } = await deploy(
    rig,
    place,
    population,
    messages.slice(0, WARM_UP),
  );
  await backlogApplied();

  const sentAt = new Map<string, number>();
  await atRate(IDLE_PER_SECOND, messages.slice(WARM_UP), (message) => {
    sentAt.set(message.reqId, preciseNow());
    return service.insert([message]);
  });
  await checkBalances(client, PRODUCT_SCHEMA, expected);
  await stop();
  return percentilesOf(await waitsSince(client, PRODUCT_SCHEMA, sentAt));
}
