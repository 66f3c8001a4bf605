// `points send` in a shadow. A service's producer knows no shadow, and would publish to the live exchange.
import { Connection, isShadowed, Publisher } from "@points-ledger/broker";
import { type EventInput, encode } from "@points-ledger/events";
import { readShadow } from "@points-ledger/health";
import { openDatabase, sqlState } from "@points-ledger/postgres";
import type { Producer } from "@points-ledger/producer";
import { type Context, describeError } from "@points-ledger/runtime";
import type { SendingSettings } from "../sending.js";
import { assertSameNames } from "./settings.js";

const NO_SUCH_TABLE = "42P01";

/** Undefined unless the database is a shadow's. */
export async function shadowProducer(
  context: Context,
  settings: SendingSettings,
  actor: string,
): Promise<Pick<Producer, "send" | "close"> | undefined> {
  const { AMQP_EXCHANGE: exchange, AMQP_ROUTING_KEY: routingKey } = settings;
  const shadow = await readShadow(openDatabase(settings.DATABASE_URL)).catch(async (error) => {
    if (sqlState(error) === NO_SUCH_TABLE) return undefined;
    if (!(await hasShadow(context, settings))) return undefined;
    throw new Error(
      `nothing was sent: ${exchange} has a shadow, and the database cannot say whether this ledger is it: ${describeError(error)}`,
    );
  });
  if (!shadow?.run) return undefined;
  assertSameNames(settings, shadow.run);
  const publisher = await Publisher.open({ ...context, shadow }, settings, "send");
  return {
    async send(event: EventInput) {
      const reqId = String(event.reqId);
      const { bytes } = encode(event, context.clock());
      const failure = await publisher.publish({ exchange, routingKey, bytes, messageId: reqId, actor });
      if (failure) throw new Error(`not sent to the shadow: ${failure.error}`);
      return { reqId, status: "confirmed" };
    },
    close: () => publisher.close(),
  };
}

/** With no broker either, the producer can send nothing. */
async function hasShadow({ log }: Context, settings: SendingSettings): Promise<boolean> {
  const connection = await Connection.open({ urls: settings.AMQP_URL, name: "send", log });
  const { link } = connection;
  return (link ? isShadowed(link, settings.AMQP_EXCHANGE) : Promise.resolve(false)).finally(() =>
    connection.close(),
  );
}
