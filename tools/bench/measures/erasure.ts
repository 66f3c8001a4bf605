import { newReqId } from "@points-ledger/events";
import { points } from "../rig/command.js";
import { atRate, preciseNow, until, whileRunning } from "../rig/pacing.js";
import { createQueue } from "../rig/queue.js";
import type { Rig } from "../rig/rig.js";
import { PRODUCT_SCHEMA } from "../rig/schemas.js";
import { openSender } from "../rig/sender.js";
import { numberFrom } from "../rig/sql.js";
import { startRole } from "../rig/worker.js";
import { unappliedAdds } from "../workloads/adds.js";
import { type Fleet, fleetUserOf, populationOf } from "../workloads/fleet.js";
import { newRecords } from "./balances.js";
import { EVENTS_PER_SECOND, waitsSince } from "./latency.js";
import type { Sample } from "./sample.js";
import { percentilesOf } from "./statistics.js";

/** `points erase` of a long account, from its start to its exit, and how long other users' events wait meanwhile. */
export async function erasure(rig: Rig, fleet: Fleet): Promise<Sample> {
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, populationOf(fleet));
  const queue = await createQueue(rig.amqp);
  const consumer = await startRole(rig, "consumer", url);
  const sender = await openSender(rig.amqpUrl, rig.databases.senderUrl);
  const userId = fleetUserOf(0);
  const ownEntries = (condition: string) =>
    numberFrom(client, `SELECT count(*) FROM points_change_record WHERE user_id = $1 AND ${condition}`, [
      userId,
    ]);
  await sender.send({ reqId: newReqId(), type: "CLOSE", userId, note: "asked to be deleted" });
  await until("the CLOSE", async () => (await ownEntries("type = 'CLOSE'")) === 1);
  await client.query("CHECKPOINT");

  const sentAt = new Map<string, number>();
  const began = performance.now();
  const erased = points(["erase", userId], url).then(() => (performance.now() - began) / 1000);
  await atRate(EVENTS_PER_SECOND, whileRunning(erased, unappliedAdds(Infinity)), (event) => {
    sentAt.set(event.reqId, preciseNow());
    return sender.send(event);
  });
  const seconds = await erased;
  const others = `SELECT count(*) FROM ${newRecords(PRODUCT_SCHEMA)} AND type = 'ADD'`;
  await until("the others' events", async () => (await numberFrom(client, others)) === sentAt.size);
  await Promise.all([sender.close(), consumer.stop()]);
  await queue.remove();

  const left = await ownEntries("(detail ? 'erased') IS NOT TRUE");
  if (left > 0) throw new Error(`${left} entries were not erased`);
  await PRODUCT_SCHEMA.verify?.(url);
  return { seconds, ...percentilesOf(await waitsSince(client, PRODUCT_SCHEMA, sentAt)) };
}
