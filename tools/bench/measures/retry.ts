import { createQueue } from "../rig/queue.js";
import { startRetryJob } from "../rig/retry-job.js";
import type { Rig } from "../rig/rig.js";
import { PRODUCT_SCHEMA } from "../rig/schemas.js";
import { numberFrom } from "../rig/sql.js";
import { unappliedAdds } from "../workloads/adds.js";
import { messagesOf } from "../workloads/workload.js";
import { rateOfCommits, rowsToBeSent } from "./commits.js";
import type { Sample } from "./sample.js";
import { checkQueued, watchWork } from "./watch.js";

const SENT = "retry_message WHERE status = 1";

/** Rows as a producer leaves them in an outage, resent to a queue that nobody consumes. */
export async function resend(rig: Rig, count: number): Promise<Sample> {
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, { users: 1, entriesEach: 1 });
  await client.query(
    `INSERT INTO retry_message (content, type, req_id, user_id, point, reason, last_error)
     SELECT content, event->>'type', event->>'reqId', event->>'userId', (event->>'point')::int,
            'broker_unreachable', 'the channel closed'
     FROM unnest($1::text[]) AS content, LATERAL (SELECT content::jsonb AS event) AS parsed`,
    [Array.from(messagesOf(unappliedAdds(count)), ({ bytes }) => String(bytes))],
  );
  await client.query("VACUUM ANALYZE retry_message");
  await client.query("CHECKPOINT");
  const queue = await createQueue(rig.amqp);

  const job = await startRetryJob(rig, url);
  const usage = await watchWork(
    [job],
    async () => count - (await queue.waiting()),
    () => rowsToBeSent(client),
  );
  await job.stop();
  const sent = await numberFrom(client, `SELECT count(*) FROM ${SENT}`);
  if (sent !== count) throw new Error(`${sent} rows are marked as sent instead of ${count}`);
  await checkQueued(queue, count);
  await queue.remove();
  return { ...(await rateOfCommits(client, SENT, count)), ...usage };
}
