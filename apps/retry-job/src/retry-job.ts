import { PUBLISHER_SETTINGS, Publisher } from "@points-ledger/broker";
import { createDecoder } from "@points-ledger/events";
import { readAddresses, startRelays } from "@points-ledger/outbox";
import { type Database, databaseProblems } from "@points-ledger/postgres";
import { BULK_PAGE, reviveUnreachable, SENDER_SETTINGS } from "@points-ledger/retry";
import {
  type Context,
  type Role,
  type SettingsOf,
  startLoop,
  startMaintenance,
} from "@points-ledger/runtime";
import { TROUBLE_WATCH_SETTINGS, type TroubleWatch } from "./alerts/trouble-watch.js";
import { jobMetrics } from "./metrics.js";
import { RECEIPT_SETTINGS, Receipts } from "./receipts.js";
import { Resender } from "./resender.js";

export const RETRY_JOB_SETTINGS = [
  ...PUBLISHER_SETTINGS,
  ...SENDER_SETTINGS,
  ...TROUBLE_WATCH_SETTINGS,
  ...RECEIPT_SETTINGS,
  "RETRY_PAGE_SIZE",
  "OUTBOX_URLS",
] as const;

const REVIVE_POLL_MS = 1_000;

/** `watch` was started before PostgreSQL was waited for, and stops with the job. */
export async function startRetryJob(
  context: Context,
  db: Database,
  settings: SettingsOf<typeof RETRY_JOB_SETTINGS>,
  watch: TroubleWatch,
): Promise<Role> {
  const { log, clock } = context;
  const outboxes = readAddresses(settings.OUTBOX_URLS);
  const { resends } = jobMetrics(context, db);
  const publisher = await Publisher.open(context, settings, "retry job");
  await publisher.assertMayPublish(settings.AMQP_EXCHANGE, settings.AMQP_ROUTING_KEY);
  const sender = { log, clock, db, publisher, settings, label: createDecoder(settings).label };
  const relays = startRelays(sender, context.metrics, outboxes);
  const receipts = new Receipts(context, db, settings);
  const resender = new Resender(sender, settings.RETRY_PAGE_SIZE, resends);
  watch.add(() =>
    receipts.problem ? [{ kind: "retry_job_late", subject: "receipts", detail: receipts.problem }] : [],
  );

  const loops = [
    startLoop("resending", log, () => resender.runOnce()),
    relays,
    startMaintenance(log, {
      ...receipts.chores,
      "reviving rows that failed without RabbitMQ": async () => {
        const { upSince } = publisher;
        const revived =
          upSince === undefined ? 0 : await db.transaction((tx) => reviveUnreachable(tx, upSince, clock()));
        if (revived > 0)
          log.info({ rows: revived }, "RabbitMQ is back; rows that failed without it are due now");
        return revived === BULK_PAGE ? 0 : REVIVE_POLL_MS;
      },
    }),
  ];

  return {
    problems: async () => {
      const problems = [...(await databaseProblems(db)), ...publisher.problems()];
      return problems.length === 0 && receipts.problem ? [receipts.problem] : problems;
    },
    held: () => resender.held(),
    outboxes: relays.statuses,
    async stop() {
      await Promise.all([...loops, watch].map((loop) => loop.stop()));
      await resender.finished();
      await publisher.close();
    },
  };
}
