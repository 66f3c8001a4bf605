import { startMailSink } from "@points-ledger/test-kit/servers";
import type { Rig } from "./rig.js";
import { startRole, type Worker } from "./worker.js";

/** With a mail server of its own, since the job refuses to start without an alert channel. */
export async function startRetryJob(rig: Rig, databaseUrl: string, outboxUrl?: string): Promise<Worker> {
  const mail = await startMailSink();
  const job = await startRole(rig, "retry-job", databaseUrl, {
    OUTBOX_URLS: outboxUrl,
    SMTP_URL: mail.url,
    ALERT_FROM: "points@example.com",
    ALERT_TO: "on-call@example.com",
  });
  return { ...job, stop: () => job.stop().then(() => mail.stop()) };
}
