import { PUBLISHER_SETTINGS } from "@points-ledger/broker";
import { feedExchange, NoticeWindow, turnFeedOnIfOff } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { type Context, type Loop, type SettingsOf, startLoop } from "@points-ledger/runtime";
import { EntryFeed } from "./entries.js";
import { ExpiryNotices } from "./notices.js";
import { FeedPublisher } from "./publisher.js";

export const FEED_SETTINGS = [
  ...PUBLISHER_SETTINGS,
  "AMQP_CHANGES_EXCHANGE",
  "EXPIRY_NOTICE",
  "TIME_ZONE",
] as const;

const SWITCH_POLL_MS = 1_000;
const ENTRY_POLL_MS = 100;
const NOTICE_POLL_MS = 1_000;

/** Publishes entries and expiry notices for as long as the database says that the feed is on. */
export async function startFeed(
  context: Context,
  db: Database,
  settings: SettingsOf<typeof FEED_SETTINGS>,
): Promise<Omit<Loop, "wake">> {
  const { log } = context;
  const own = settings.AMQP_CHANGES_EXCHANGE;
  // Before the role is ready, so that listeners can bind to the exchange, and a missing permission stops the start.
  let publisher = own === undefined ? undefined : await FeedPublisher.open(context, settings, own);
  let publishing: Loop[] = [];

  async function close(): Promise<void> {
    await Promise.all(publishing.splice(0).map((loop) => loop.stop()));
    await publisher?.close();
    publisher = undefined;
  }

  const following = startLoop("opening the change feed", log, async () => {
    const stored = await feedExchange(db);
    if (own !== undefined && stored === undefined) await db.transaction((tx) => turnFeedOnIfOff(tx, own));
    const exchange = stored ?? own;
    if (publisher && (publisher.exchange !== exchange || publisher.isBroken)) await close();
    if (exchange === undefined || publishing.length > 0) return SWITCH_POLL_MS;

    publisher ??= await FeedPublisher.open(context, settings, exchange);
    publishing = startPublishing(context, db, settings, publisher);
    if (own === undefined)
      log.info({ exchange }, "another process has turned the change feed on; points feed off ends it");
    return SWITCH_POLL_MS;
  });

  return {
    problems: () => [
      ...[following, ...publishing].flatMap((loop) => loop.problems()),
      ...(publisher?.isLinked === false ? ["the change feed has no link to RabbitMQ"] : []),
    ],
    stop: () => following.stop().then(close),
  };
}

/** Two loops, so that a year's end of notices does not delay an entry. */
function startPublishing(
  { log, clock }: Context,
  db: Database,
  settings: SettingsOf<typeof FEED_SETTINGS>,
  publisher: FeedPublisher,
): Loop[] {
  const windowNow = (): NoticeWindow => new NoticeWindow(clock(), settings.EXPIRY_NOTICE, settings.TIME_ZONE);
  const repeat = (name: string, job: EntryFeed | ExpiryNotices, pollMs: number): Loop =>
    // With no link it claims nothing, which leaves the work to a scheduler that has one.
    startLoop(name, log, async () =>
      publisher.isLinked && (await job.runOnce(publisher, windowNow)) ? 0 : pollMs,
    );
  return [
    repeat("publishing entries", new EntryFeed(db), ENTRY_POLL_MS),
    repeat("publishing expiry notices", new ExpiryNotices(db), NOTICE_POLL_MS),
  ];
}
