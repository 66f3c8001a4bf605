import type { Intake } from "@points-ledger/intake";
import { type Database, databaseProblems } from "@points-ledger/postgres";
import type { Context, Role, SettingsOf } from "@points-ledger/runtime";
import { followProgress } from "./progress.js";
import { consumeQueue, QUEUE_SETTINGS } from "./queue.js";
import { consumeRedisList, REDIS_LIST_SETTINGS } from "./redis-list.js";

export const CONSUMER_SETTINGS = [...QUEUE_SETTINGS, ...REDIS_LIST_SETTINGS] as const;

export async function startConsumer(
  context: Context,
  db: Database,
  intake: Intake,
  settings: SettingsOf<typeof CONSUMER_SETTINGS>,
): Promise<Role> {
  const sources = [
    await consumeQueue(context, db, intake, settings, context.shadow?.run ? "shadow" : "live"),
  ];
  if (settings.REDIS_QUEUE_URL)
    sources.push(await consumeRedisList(context, intake, settings.REDIS_QUEUE_URL, settings));
  const stopping = new AbortController();
  return {
    problems: async () =>
      (await Promise.all([databaseProblems(db), ...sources.map((source) => source.problems())])).flat(),
    queueSeen: sources[0]?.queueSeen,
    refused: sources[0]?.refused,
    progress: followProgress(db, sources, stopping.signal),
    held: () => intake.held("queue"),
    async stop() {
      stopping.abort();
      await Promise.all(sources.map((source) => source.stop()));
    },
  };
}
