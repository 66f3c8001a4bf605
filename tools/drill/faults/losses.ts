// Faults in which the broker loses what it has confirmed.
import { createHash } from "node:crypto";
import { WAIT_LIMIT_MS } from "../bounded-waits.js";
import { ALERT_AFTER_MS } from "../rig/settings.js";
import type { Fault, FaultContext } from "./fault.js";
import { everyLink } from "./links.js";
import { outage } from "./outage.js";

/** So that the broker has seen the end of every link that was cut, and has routed what came before it. */
const LINKS_GONE_MS = 200;

const ARRIVED = `SELECT (SELECT count(*) FROM points_change_record WHERE req_id = ANY($1))
  + (SELECT count(*) FROM retry_message WHERE content_hash = ANY($2)) AS arrived`;

/** What a service publishes by itself has no copy, and is not promised to survive. So none may be in the queue. */
async function awaitRawMessages({ foreignService, db, wait }: FaultContext): Promise<void> {
  const messages = foreignService.published.splice(0);
  const reqIds = new Set(messages.flatMap(({ reqId }) => reqId ?? []));
  const bad = messages.filter(({ reqId }) => !reqId);
  const hashes = new Set(bad.map(({ raw }) => createHash("sha256").update(raw).digest("hex")));
  const values = [[...reqIds], [...hashes].map((hash) => Buffer.from(hash, "hex"))];
  await wait.until(
    "the raw messages to leave the queue",
    async () => Number((await db.query(ARRIVED, values)).rows[0].arrived) === reqIds.size + hashes.size,
  );
}

/** Lets events pile up with no consumer, and has `lose` remove them. Their receipts may meet the next faults. */
async function loseQueued(
  context: FaultContext,
  lose: (lost: () => void) => Promise<string>,
): Promise<string> {
  const { foreignService, links, wait, random, db, probe, awaitRecovery, losses } = context;
  foreignService.avoidsBroker = true;
  try {
    // Each loss must have a digest of its own.
    const last = losses.at(-1)?.witness;
    const applied = "SELECT FROM points_change_record WHERE req_id = $1";
    if (last) await wait.atMost(WAIT_LIMIT_MS, async () => (await db.query(applied, [last])).rowCount);
    await awaitRawMessages(context);
    for (const link of links.rabbit.consumers) link.cut();
    await wait.until(
      "the consumers to leave",
      async () => (await foreignService.lookAtQueue())?.consumerCount === 0,
    );
    await wait.pause(random.between(200, 1_000));
    const witness = await wait.until("a confirmed send", () => probe("amqp"));
    await wait.until("the queue to fill", async () => (await foreignService.lookAtQueue())?.messageCount);
    const hit = await lose(() => losses.push({ time: Date.now(), witness }));
    for (const link of links.rabbit.consumers) link.restore();
    // Until a consumer has bound the queue again, the broker would confirm raw messages and drop them.
    await awaitRecovery();
    return hit;
  } finally {
    for (const link of links.rabbit.consumers) link.restore();
    foreignService.avoidsBroker = false;
  }
}

export const purgeQueue: Fault = {
  seconds: 5,
  inflict: (context) =>
    loseQueued(context, async (lost) => {
      const purged = await context.foreignService.purgeQueue();
      lost();
      return `${purged} purged`;
    }),
};

/**
 * A wipe also takes the listener's own queue, for which nobody promises anything. So the product is kept away from
 * when the listener has emptied that queue until it has bound a new one, and no timer or change may go missing.
 */
export const wipeRabbit: Fault = {
  seconds: 12,
  inflict: (context) =>
    loseQueued(context, async (lost) => {
      const { foreignService, wait, rabbits, deleteRabbitData } = context;
      const links = everyLink(context, "rabbit");
      let wiped: number | undefined;
      let restarted: Promise<void> | undefined;
      const hit = await outage(context, "rabbit", ALERT_AFTER_MS, {
        async begin() {
          for (const link of links) link.cut();
          await wait.pause(LINKS_GONE_MS);
          await wait.for("the listener to catch up", foreignService.catchUp());
          wiped = (await foreignService.lookAtQueue())?.messageCount;
          await rabbits[0].crash();
          await deleteRabbitData();
          lost();
          restarted = rabbits[0].start();
          // It is awaited at the end.
          restarted.catch(() => {});
        },
        async end() {
          await restarted;
          await wait.until("the listener to bind again", () => foreignService.ready);
          for (const link of links) link.restore();
        },
      });
      return `${wiped} wiped, ${hit}`;
    }),
};
