import { startCpuClock } from "../rig/cpu.js";
import { until } from "../rig/pacing.js";
import { createQueue } from "../rig/queue.js";
import type { Rig } from "../rig/rig.js";
import { numberFrom } from "../rig/sql.js";
import { profilerFlags, startScript } from "../rig/worker.js";
import { unappliedAdds } from "../workloads/adds.js";
import { messagesOf } from "../workloads/workload.js";
import type { Sample } from "./sample.js";
import { checkQueued } from "./watch.js";

type Script = "broker" | "amqplib-send" | "producer-send";

/** Runs that involve no ledger: the broker's own drain, and the two senders. */
export async function againstBroker(rig: Rig, script: Script, count: number): Promise<Sample> {
  const draining = script === "broker";
  const queue = await createQueue(rig.amqp);
  if (draining) await queue.fill(messagesOf(unappliedAdds(count)));
  await rig.admin.query("TRUNCATE message_copy");
  await rig.admin.query("CHECKPOINT");
  const worker = await startScript(
    new URL(`../baselines/${script}.ts`, import.meta.url),
    { amqpUrl: rig.amqpUrl, databaseUrl: rig.databases.senderUrl, count },
    script === "producer-send" ? profilerFlags(rig, "producer") : [],
  );
  const cpuClock = startCpuClock([worker]);
  const perSecond = await worker.result();
  const cpu = cpuClock();
  const copies = () => numberFrom(rig.admin, "SELECT sum(cardinality(req_ids)) FROM message_copy");
  if (script === "producer-send") await until("every send's copy", async () => (await copies()) === count);
  await worker.stop();
  await checkQueued(queue, draining ? 0 : count);
  await queue.remove();
  return { perSecond, seconds: count / perSecond, cpu };
}
