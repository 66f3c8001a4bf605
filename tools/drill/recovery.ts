import { loadavg } from "node:os";
import { WAIT_LIMIT_MS } from "./bounded-waits.js";
import type { Rig } from "./rig/rig.js";
import { LIST_KEY } from "./rig/settings.js";
import type { Traffic, Way } from "./traffic/traffic.js";

const PROBE_EVERY_MS = 250;
const DESCRIBE_EVERY_MS = 2_000;
const MOST_DESCRIBED = 8;

/**
 * The ways in. Together they test every role: a row stored in a transaction needs a retry job, and a delayed event a
 * scheduler.
 */
const WAYS: { name: string; lane: Way; delayed?: true }[] = [
  { name: "RabbitMQ", lane: "amqp" },
  { name: "Redis list", lane: "redis" },
  { name: "transaction", lane: "transaction" },
  { name: "MySQL outbox", lane: "mysql" },
  { name: "scheduler", lane: "amqp", delayed: true },
  { name: "HTTP", lane: "http" },
];

export interface Recovery {
  way: string;
  ms: number;
  /** Where events were waiting meanwhile. */
  backlogs?: string[];
}

/**
 * From now until, on each way in, an event that is sent from now on can be read in the ledger. That event queues
 * behind the backlog, so the time includes catching up. A way that never recovers is given the limit of the wait.
 */
export async function measureRecovery(rig: Rig, traffic: Traffic): Promise<Recovery[]> {
  const { db, wait } = rig;
  const since = Date.now();
  const backlogs: string[] = [];
  const describing = setInterval(async () => {
    if (backlogs.length >= MOST_DESCRIBED) return;
    const at = `at ${Math.round((Date.now() - since) / 1000)} s`;
    backlogs.push(`${at}: ${await describeBacklog(rig).catch(String)}`);
  }, DESCRIBE_EVERY_MS);

  const measuring = WAYS.map(async ({ name, lane, delayed }) => {
    const accepted: string[] = [];
    let probedAt = 0;
    await wait.atMost(WAIT_LIMIT_MS, async () => {
      if (Date.now() - probedAt >= PROBE_EVERY_MS) {
        probedAt = Date.now();
        const fields = delayed ? { deliverAt: probedAt } : {};
        void traffic.probe(lane, fields).then((reqId) => reqId && accepted.push(reqId));
      }
      if (accepted.length === 0) return false;
      const found = await db.query("SELECT FROM points_change_record WHERE req_id = ANY($1)", [accepted]);
      return found.rows.length > 0;
    });
    return { way: name, ms: Date.now() - since, backlogs };
  });
  return Promise.all(measuring).finally(() => clearInterval(describing));
}

const WAITING = `SELECT
  (SELECT count(*) FROM retry_message WHERE status = 0 AND next_retry_time <= now()) AS "rows due",
  (SELECT count(*) FROM retry_message WHERE status = 0 AND next_retry_time > now()) AS "rows leased or not due",
  (SELECT count(*) FROM scheduled_task WHERE status = 'pending' AND deliver_at <= now()) AS "tasks due",
  (SELECT coalesce(sum(size), 0) FROM point_feed_batch) AS "for the feed"`;

async function describeBacklog({ db, foreignService, services, clients }: Rig): Promise<string> {
  const queue = await foreignService.lookAtQueue();
  const figures = {
    queued: queue?.messageCount,
    consumers: queue?.consumerCount,
    "in the list": await foreignService.redis.llen(LIST_KEY),
    ...(await db.query(WAITING)).rows[0],
    "sends unanswered": Object.entries({ ...services, http: clients })
      .map(([lane, { unanswered }]) => `${lane}:${unanswered}`)
      .join(" "),
    load: loadavg()[0]?.toFixed(1),
  };
  return Object.entries(figures)
    .map(([name, value]) => `${name} ${value}`)
    .join(", ");
}

export function slowest<T extends Recovery>(recoveries: T[]): T | undefined {
  return recoveries.toSorted((a, b) => b.ms - a.ms)[0];
}
