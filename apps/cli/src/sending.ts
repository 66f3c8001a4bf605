// Sending the lines of a file that has been checked.

import { EARLIEST_TIME, type EventInput, encode, readObject } from "@points-ledger/events";
import { type RecordedSettings, spell } from "@points-ledger/health";
import { createProducer } from "@points-ledger/producer";
import { createContext, describeError, InFlight, type SettingsOf } from "@points-ledger/runtime";
import { stringify } from "lossless-json";
import type { EventLine } from "./files/event-lines.js";
import type { Faults } from "./files/faults.js";
import type { Spool } from "./files/spool.js";
import { plural } from "./print.js";
import { showProgress } from "./progress.js";
import { shadowProducer } from "./shadow/producer.js";

const IN_FLIGHT = 1_000;

export const SENDING_SETTINGS = [
  "DATABASE_URL",
  "AMQP_URL",
  "AMQP_EXCHANGE",
  "AMQP_ROUTING_KEY",
  "CONFIRM_TIMEOUT",
  "RETRY_LIMIT",
  "RETRY_DELAYS",
  "LOG_LEVEL",
] as const;

export type SendingSettings = SettingsOf<typeof SENDING_SETTINGS> & RecordedSettings;

export interface Sent {
  confirmed: number;
  stored: number;
  /** Why it stopped early. */
  failure?: Error;
}

/** Lines as they wait in a spool. The producer adds the time of sending, which may take one over the size limit. */
export function spooled(lines: EventLine[], faults: Faults): string[] {
  return lines.flatMap(({ line, fields }) => {
    const isSendable = faults.attempt(line, () => encode(fields, EARLIEST_TIME));
    return isSendable ? `${line} ${stringify(fields)}` : [];
  });
}

export async function sendSpooled(
  spool: Spool,
  count: number,
  settings: SendingSettings,
  actor: string,
): Promise<Sent> {
  const context = createContext(settings.LOG_LEVEL, "stderr");
  const producer =
    (await shadowProducer(context, settings, actor)) ??
    (await createProducer({
      databaseUrl: settings.DATABASE_URL,
      amqpUrl: settings.AMQP_URL,
      exchange: settings.AMQP_EXCHANGE,
      routingKey: settings.AMQP_ROUTING_KEY,
      confirmTimeoutMs: settings.CONFIRM_TIMEOUT,
      retryLimit: settings.RETRY_LIMIT,
      retryDelays: settings.RETRY_DELAYS.map((delay) => `${delay}ms`),
      typeCodes: spell(settings).TYPE_CODES,
      timeZone: settings.TIME_ZONE,
      actor,
      logger: context.log,
    }));

  const progress = showProgress("sent", count);
  const sent: Sent = { confirmed: 0, stored: 0 };
  const sends = new InFlight();
  for await (const text of spool.lines()) {
    await sends.below(IN_FLIGHT);
    if (sent.failure) break;
    const event = readObject(Buffer.from(text.slice(text.indexOf(" ") + 1))) as EventInput;
    sends.add(
      producer.send(event).then(
        ({ status }) => {
          sent[status]++;
          progress(sent.confirmed + sent.stored);
        },
        (error) => {
          sent.failure ??= new Error(
            `line ${Number.parseInt(text, 10)}: ${describeError(error)}\n` +
              "run it again with the whole file: what was sent will not count twice",
          );
        },
      ),
    );
  }
  await sends.finished();
  await producer.close();
  progress();
  return sent;
}

export function describeSent({ confirmed, stored }: Sent): string {
  return `Sent ${plural(confirmed + stored, "event")}: ${confirmed} confirmed, ${stored} stored for the retry job.`;
}
