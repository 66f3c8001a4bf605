import { newReqId } from "@points-ledger/events";
import { atRate, preciseNow, until, whileRunning } from "../rig/pacing.js";
import { createQueue } from "../rig/queue.js";
import type { Rig } from "../rig/rig.js";
import { PRODUCT_SCHEMA } from "../rig/schemas.js";
import { openSender } from "../rig/sender.js";
import { numberFrom } from "../rig/sql.js";
import { startRole } from "../rig/worker.js";
import { spreadAdds } from "../workloads/adds.js";
import { expiredCredits } from "../workloads/credits.js";
import { Expectation } from "../workloads/workload.js";
import { newRecords } from "./balances.js";
import { EVENTS_PER_SECOND, waitsSince } from "./latency.js";
import type { Sample } from "./sample.js";
import { percentilesOf } from "./statistics.js";

const BYSTANDERS = { users: 10_000, entriesEach: 1 };
const LARGE_ACCOUNTS = "user_id LIKE 'large-%'";

/**
 * How long other users' events take from `send` to commit while large accounts expire. Each of those gets an event
 * too, so the consumer meets the overdue points as well as the scheduler.
 */
export async function massExpiry(rig: Rig, accounts: number, datesEach: number): Promise<Sample> {
  const largeUsers = Array.from({ length: accounts }, (_, n) => `large-${n}`);
  const history = expiredCredits(largeUsers, datesEach);
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, { ...BYSTANDERS, history });
  const queue = await createQueue(rig.amqp);
  await client.query("CHECKPOINT");
  const consumer = await startRole(rig, "consumer", url);
  const sender = await openSender(rig.amqpUrl, rig.databases.senderUrl);

  const startedAt = preciseNow();
  await Promise.all(
    largeUsers.map((userId) => sender.send({ reqId: newReqId(), type: "ADD", userId, point: 1 })),
  );
  const scheduler = startRole(rig, "scheduler", url);
  // Only the point of that one event is left to each.
  const unfinished = `SELECT count(*) FROM point_account WHERE ${LARGE_ACCOUNTS} AND balance <> 1`;
  const expired = until("the expiry", async () => (await numberFrom(client, unfinished)) === 0);
  const sentAt = new Map<string, number>();
  const events = spreadAdds(Infinity, new Expectation(BYSTANDERS));
  await atRate(EVENTS_PER_SECOND, whileRunning(expired, events), (event) => {
    sentAt.set(event.reqId, preciseNow());
    return sender.send(event);
  });
  await expired;
  const seconds = (preciseNow() - startedAt) / 1000;

  const others = `SELECT count(*) FROM ${newRecords(PRODUCT_SCHEMA)} AND NOT ${LARGE_ACCOUNTS}`;
  await until("the last events", async () => (await numberFrom(client, others)) === sentAt.size);
  await Promise.all([sender.close(), consumer.stop(), (await scheduler).stop()]);
  await queue.remove();
  await PRODUCT_SCHEMA.verify?.(url);
  const waits = await waitsSince(client, PRODUCT_SCHEMA, sentAt);
  return { ...percentilesOf(waits), seconds, perSecond: (accounts * datesEach) / seconds };
}
