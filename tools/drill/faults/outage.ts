import type { Trouble } from "../checker/evidence.js";
import { isOpen, wasTold } from "../checker/stalls.js";
import type { Lane } from "../rig/service.js";
import { ALERT_AFTER_MS } from "../rig/settings.js";
import type { FaultContext } from "./fault.js";

/** A mail that takes longer counts as never sent. */
export const MAIL_WITHIN_MS = 45_000;
/** For this long after an outage of PostgreSQL or RabbitMQ, the product tells of nothing that may be its effect. */
const QUIET_MS = 10_000;

/** Whose sends fail, and how: the proof that an outage is real. */
const FAILED_SENDS: Record<Trouble, [Lane, "rejected" | "stored"]> = {
  postgres: ["transaction", "rejected"],
  rabbit: ["amqp", "stored"],
  alarm: ["amqp", "stored"],
  redis: ["redis", "stored"],
  mysql: ["mysql", "rejected"],
};

/** The outages after which a trouble is not told of at once. */
const CAUSES: Partial<Record<Trouble, Trouble[]>> = {
  alarm: ["rabbit"],
  redis: ["postgres", "rabbit"],
  mysql: ["postgres"],
};

/**
 * Keeps a server from its users for at least `ms`, and until a send has failed for want of it. If that outlasts
 * ALERT_AFTER, it goes on until on-call has been told, and the checker is given the times.
 */
export async function outage(
  { services, wait, mails, stalls, lastOutage, flow }: FaultContext,
  trouble: Trouble,
  ms: number,
  { begin, end }: { begin(): unknown; end(): unknown },
): Promise<string> {
  const [lane, answer] = FAILED_SENDS[trouble];
  // On-call is not told again of what they believe to be going on.
  await wait.atMost(MAIL_WITHIN_MS, () => !isOpen(mails, trouble));
  if (ms >= ALERT_AFTER_MS) {
    const quietUntil =
      Math.max(0, ...(CAUSES[trouble] ?? []).map((cause) => lastOutage.get(cause) ?? 0)) + QUIET_MS;
    await wait.pause(Math.max(quietUntil - ALERT_AFTER_MS - Date.now(), 0));
  }

  const before = services[lane].answers[answer];
  const began = Date.now();
  let told = "";
  try {
    flow.inOutage = true;
    await begin();
    const since = Date.now();
    await wait.pause(ms);
    await wait.until("a send to fail", () => services[lane].answers[answer] > before);
    if (Date.now() - since >= ALERT_AFTER_MS) {
      told = (await wait.atMost(MAIL_WITHIN_MS, () => wasTold(mails, trouble, "begun", began)))
        ? ", told"
        : ", NOT TOLD";
      stalls.push({ trouble, began, ended: Date.now() });
    }
  } finally {
    await end();
    flow.inOutage = false;
    lastOutage.set(trouble, Date.now());
  }
  const seconds = ((Date.now() - began) / 1000).toFixed(1);
  return `${services[lane].answers[answer] - before} sends ${answer} in ${seconds} s${told}`;
}
