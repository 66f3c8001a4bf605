import type { Database } from "@points-ledger/postgres";
import { changeRecipients, newRecipient, numberExhausted, type Recipient } from "@points-ledger/retry";
import { type Clock, describeError, type Log, Outage, type Settings } from "@points-ledger/runtime";
import { Counter, type Registry } from "prom-client";
import type { Channel } from "./channel.js";
import { failureDigest, troubleDigest } from "./digests.js";
import {
  type Alert,
  alertsDue,
  keptOpen,
  leased,
  released,
  told,
  withoutFarTimes,
  withRemembered,
} from "./recipient.js";
import type { TroubleTimer } from "./trouble-timer.js";

export interface NotifierParts {
  log: Log;
  clock: Clock;
  db: Database;
  timer: TroubleTimer;
  deliveries: Counter<"channel" | "result">;
  settings: Pick<Settings, "ALERT_INTERVAL" | "CONSOLE_URL" | "TIME_ZONE">;
  /** How long after it last saw a trouble this job keeps the others from calling it over. */
  keepOpenMs: number;
}

export function deliveryCounter(metrics: Registry): NotifierParts["deliveries"] {
  return new Counter({
    name: "points_alert_deliveries_total",
    help: "Tries to deliver an alert, by channel and result",
    labelNames: ["channel", "result"],
    registers: [metrics],
  });
}

/**
 * Tells one channel's recipients what they have not heard. Jobs agree through PostgreSQL on who tells. Without it each
 * tells of troubles from its own memory, since a second mail is better than none.
 */
export class Notifier {
  private remembered: Recipient[];
  private readonly numbering: Outage;

  constructor(
    private readonly parts: NotifierParts,
    private readonly channel: Channel,
  ) {
    this.remembered = channel.recipients.map(newRecipient);
    this.numbering = Outage.of(`reading failures to alert by ${channel.name}`, parts.log);
  }

  async runOnce(): Promise<void> {
    const { clock, timer, keepOpenMs, settings } = this.parts;
    const through = await this.highestNumber();
    const due = new Map<string, Alert[]>();
    const keepOpen = (recipient: Recipient): Recipient =>
      keptOpen(recipient, timer.present(), clock() + keepOpenMs);
    const claimed = await this.change((before, isShared) => {
      const now = clock();
      const recipient = isShared
        ? keepOpen(withoutFarTimes(before, now, settings.ALERT_INTERVAL, keepOpenMs))
        : before;
      const alerts = alertsDue(recipient, timer, isShared ? through : 0, now);
      due.set(recipient.name, alerts);
      return alerts.length > 0 ? leased(recipient, alerts, now) : recipient;
    });

    // Normally everybody is owed the same, and gets one message. One who has missed an alert is behind the others.
    const groups = new Map<string, { alert: Alert; names: string[] }>();
    for (const [name, alerts] of due) {
      for (const alert of alerts) {
        const key = JSON.stringify(alert);
        groups.set(key, { alert, names: [...(groups.get(key)?.names ?? []), name] });
      }
    }
    if (groups.size === 0) return;
    const tries = await Promise.all(
      [...groups.values()].map(async (group) => ({ ...group, accepted: await this.deliver(group) })),
    );

    await this.change((recipient, isShared) => {
      const { name } = recipient;
      const theirs = tries.filter(({ names }) => names.includes(name));
      const claim = claimed.find((one) => one.name === name);
      if (!claim || theirs.length === 0) return recipient;
      const heard = theirs.filter(({ accepted }) => accepted.includes(name));
      const after = heard.reduce(
        (one, { alert }) => told(one, alert, clock(), settings.ALERT_INTERVAL),
        recipient,
      );
      // At once, or another job could call over what has only just been told.
      return released(
        isShared ? keepOpen(after) : after,
        claim.leaseEnd,
        heard.length < theirs.length,
        clock(),
      );
    });
  }

  /** 0 if the failures cannot be read, which must not keep troubles from being told. */
  private async highestNumber(): Promise<number> {
    try {
      const through = await numberExhausted(this.parts.db);
      this.numbering.recovered();
      return through;
    } catch (error) {
      this.numbering.failed(error);
      return 0;
    }
  }

  /** Changes each recipient in PostgreSQL, or else in memory alone. */
  private async change(next: (recipient: Recipient, isShared: boolean) => Recipient): Promise<Recipient[]> {
    const { remembered } = this;
    this.remembered = await changeRecipients(this.parts.db, this.channel.recipients, (stored, index) =>
      next(withRemembered(stored, remembered[index]), true),
    ).catch(() => remembered.map((recipient) => next(recipient, false)));
    return this.remembered;
  }

  /** Resolves with the recipients who took it. Never rejects. */
  private async deliver({ alert, names }: { alert: Alert; names: string[] }): Promise<string[]> {
    const { db, log, deliveries, settings } = this.parts;
    const channel = this.channel.name;
    try {
      const digest =
        "troubles" in alert
          ? troubleDigest(alert.troubles)
          : await failureDigest(db, alert.after, alert.through);
      if (!digest) return [];
      const accepted = await this.channel.deliver(
        { ...digest, consoleUrl: settings.CONSOLE_URL, timeZone: settings.TIME_ZONE },
        names,
      );
      log.info(
        { channel, accepted, rows: digest.failures.rows, troubles: digest.troubles },
        "alert delivered",
      );
      deliveries.inc({ channel, result: "delivered" });
      return accepted;
    } catch (error) {
      log.error(
        { channel, recipients: names, error: describeError(error) },
        "alert not delivered; it will be tried again",
      );
      deliveries.inc({ channel, result: "failed" });
      return [];
    }
  }
}
