import type { Sql } from "@points-ledger/postgres";
import { claimOverdue, leaseMsFor, markConfirmed, type Route } from "@points-ledger/retry";
import { type Context, inLines, type Loop, startLoop } from "@points-ledger/runtime";
import type { Transport } from "./transport.js";

/** A retry job takes a row within a second of its being due. */
const OVERDUE_MS = 30_000;
const POLL_MS = 2_000;
const PAGE_SIZE = 200;
/** Behind a mass of other senders' overdue rows a look is slow, and then it is taken less often. */
const MOST_TIME_LOOKING = 1 / 20;

/**
 * Sends the stored rows of this route that no retry job has come for. A failure spends no try: with no job, nobody
 * would hear of a row that ran out of them.
 */
export function startSendingOverdue(
  { log, clock }: Pick<Context, "log" | "clock">,
  db: Sql,
  transport: Transport,
  route: Route,
): Loop {
  const leaseMs = leaseMsFor(transport);
  return startLoop("sending overdue rows of retry_message", log, async () => {
    if (!transport.isConnected()) return POLL_MS;
    const began = performance.now();
    const now = clock();
    const claims = await claimOverdue(db, route, { dueBy: now - OVERDUE_MS, limit: PAGE_SIZE, now, leaseMs });
    const pauseMs = Math.max(POLL_MS, (performance.now() - began) / MOST_TIME_LOOKING);
    const failures = await Promise.all(
      claims.map(({ bytes, reqId, actor, id }) => transport.send(bytes, reqId, actor, id)),
    );
    const sent = claims.filter((_, index) => !failures[index]);
    await markConfirmed(db, sent, clock());
    for (const reqIds of inLines(sent.map(({ reqId }) => reqId)))
      log.warn({ reqIds }, "sent overdue rows; is a retry job running?");
    return sent.length === PAGE_SIZE ? 0 : pauseMs;
  });
}
