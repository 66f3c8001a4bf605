import { QUEUE_WATCH_SETTINGS, watchQueue } from "@points-ledger/broker";
import { diagnose, type Finding, SURVEY_SETTINGS, type Survey, survey } from "@points-ledger/health";
import { ledgerProgress } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { type Context, type SettingsOf, startLoop } from "@points-ledger/runtime";
import { alertChannels, CHANNEL_SETTINGS } from "./channels.js";
import { deliveryCounter, Notifier } from "./notifier.js";
import { TroubleTimer } from "./trouble-timer.js";

export const TROUBLE_WATCH_SETTINGS = [
  ...QUEUE_WATCH_SETTINGS,
  ...SURVEY_SETTINGS,
  ...CHANNEL_SETTINGS,
  "ALERT_AFTER",
  "ALERT_INTERVAL",
  "CONSOLE_URL",
  "TIME_ZONE",
] as const;

const NOTIFY_EVERY_MS = 500;
const LOOK_EVERY_MS = { least: 100, most: 5_000 };
/** A look at a broker that has gone silent takes this long. */
const SLOW_LOOK_MS = 2_000;

export interface TroubleWatch {
  /** `source` says what is wrong right now, from memory. It is asked at every look. */
  add(source: () => Finding[]): void;
  stop(): Promise<void>;
}

/** Tells on-call of failures, outages and stalls. It needs neither server to be up, now or later. */
export async function startTroubleWatch(
  context: Context,
  db: Database,
  settings: SettingsOf<typeof TROUBLE_WATCH_SETTINGS>,
): Promise<TroubleWatch> {
  const { log, clock } = context;
  const channels = alertChannels(settings, context.clock);
  const queue = await watchQueue(settings, log, "retry job");
  const timer = new TroubleTimer(settings.ALERT_AFTER);
  const lookEveryMs = Math.min(Math.max(settings.ALERT_AFTER / 10, LOOK_EVERY_MS.least), LOOK_EVERY_MS.most);
  const keepOpenMs = timer.gapMs + lookEveryMs + SLOW_LOOK_MS;
  const parts = { log, clock, db, timer, settings, keepOpenMs, deliveries: deliveryCounter(context.metrics) };
  const sources: (() => Finding[])[] = [];

  // Each channel has its own loop, so that a mail server that hangs does not delay the webhook.
  const notifying = channels.map((channel) => {
    const notifier = new Notifier(parts, channel);
    return startLoop(`alerting by ${channel.name}`, log, () =>
      notifier.runOnce().then(() => NOTIFY_EVERY_MS),
    );
  });
  const looking = startLoop("looking for troubles", log, async () => {
    const facts = await survey({ db, clock, queue, settings }, ledgerProgress);
    const { findings, unknown } = diagnose(facts);
    const alarming = findings.filter((finding) => isAlarming(finding, facts));
    timer.note([...alarming, ...sources.flatMap((source) => source())], unknown, clock());
    for (const loop of notifying) loop.wake();
    return lookEveryMs;
  });

  return {
    add: (source) => void sources.push(source),
    async stop() {
      await Promise.all([looking, ...notifying].map((loop) => loop.stop()));
      await queue.close();
    },
  };
}

/** The overview shows these too, but they are no reason to wake anybody. */
function isAlarming({ kind, subject }: Finding, { queue, stored }: Survey): boolean {
  if (kind === "no_consumer")
    return (queue.state === "ready" && queue.messages > 0) || Boolean(stored?.hasUnreadSends);
  // A retry job tells of its own troubles.
  return kind !== "no_retry_job" && !(kind === "role_not_ready" && subject === "retry-job");
}
