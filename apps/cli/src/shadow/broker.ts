import { Connection, inspectQueue, type Link, refusalOf } from "@points-ledger/broker";
import { describeError, type Log, type ShadowRun, UsageError, within } from "@points-ledger/runtime";

/** A queue with no quorum does not answer, on a link that stays up. */
const ANSWER_WITHIN_MS = 15_000;

/** Asks one thing of the broker. Every question of `points shadow` is safe to ask again. */
export type Ask = <T>(question: (link: Link) => Promise<T>) => Promise<T>;

export async function openBroker(urls: string[], log: Log): Promise<Ask> {
  const connection = await Connection.open({ urls, name: "shadow", log });
  return async (question) => {
    try {
      if (!connection.link) throw new Error("it is unreachable");
      const answer = await within(
        ANSWER_WITHIN_MS,
        question(connection.link).then((value) => ({ value })),
      );
      if (!answer) throw new Error(`no answer within ${ANSWER_WITHIN_MS / 1000} s`);
      return answer.value;
    } catch (error) {
      const refusal = refusalOf(error);
      if (refusal) throw new UsageError(`AMQP_URL: ${refusal}`);
      throw new Error(`RabbitMQ: ${describeError(error)}\nrun it again when that is put right`);
    }
  };
}

export async function liveQueueOf(
  ask: Ask,
  { live }: ShadowRun,
): Promise<{ messageCount: number; consumerCount: number }> {
  const found = await ask((link) => inspectQueue(link, live.queue));
  if (!found)
    throw new UsageError(
      `there is no queue ${live.queue}: AMQP_URL and AMQP_QUEUE must name the older system's`,
    );
  return found;
}

export async function assertShadowIsWhole(ask: Ask, { queue }: ShadowRun): Promise<void> {
  if (!(await ask((link) => inspectQueue(link, queue))))
    throw new Error(
      `the shadow's queue ${queue} is gone, so this ledger has missed events: begin again with a new database`,
    );
}
