import type { RoleName } from "@points-ledger/health";
import { INTAKE_SETTINGS, type Intake } from "@points-ledger/intake";
import type { Database } from "@points-ledger/postgres";
import type { Context, Role, SettingName, Settings } from "@points-ledger/runtime";
import { CONSOLE_DIR } from "./package-files.js";

export interface RoleApp {
  settings: readonly SettingName[];
  /** It opens its sources as it starts, and so is started again when a shadow ends. */
  opensSources?: true;
  /** Refuses settings that are wrong in combination. It runs before the command waits for any server. */
  check?(settings: Settings): unknown;
  /** Starts what must work while PostgreSQL is still being waited for. */
  startEarly?(context: Context, db: Database, settings: Settings): Promise<void>;
  start(context: Context, db: Database, intake: Intake, settings: Settings): Promise<Role>;
}

/** Each is loaded on demand, so that a consumer does not carry a web server and a mailer in its memory. */
export const ROLE_APPS: Record<RoleName, () => Promise<RoleApp>> = {
  async consumer() {
    const { CONSUMER_SETTINGS, startConsumer } = await import("@points-ledger/consumer");
    return { settings: [...INTAKE_SETTINGS, ...CONSUMER_SETTINGS], opensSources: true, start: startConsumer };
  },
  async "retry-job"() {
    const { RETRY_JOB_SETTINGS, checkAlertChannels, startRetryJob, startTroubleWatch } = await import(
      "@points-ledger/retry-job"
    );
    const { readAddresses } = await import("@points-ledger/outbox");
    let watch: Awaited<ReturnType<typeof startTroubleWatch>>;
    return {
      settings: RETRY_JOB_SETTINGS,
      opensSources: true,
      check(settings) {
        readAddresses(settings.OUTBOX_URLS);
        return checkAlertChannels(settings);
      },
      async startEarly(...parts) {
        watch = await startTroubleWatch(...parts);
      },
      start: (context, db, _, settings) => startRetryJob(context, db, settings, watch),
    };
  },
  async scheduler() {
    const { SCHEDULER_SETTINGS, startScheduler } = await import("@points-ledger/scheduler");
    return { settings: [...INTAKE_SETTINGS, ...SCHEDULER_SETTINGS], start: startScheduler };
  },
  async api() {
    const { API_SETTINGS, checkAccessSettings, startApi } = await import("@points-ledger/api");
    const { readAddresses } = await import("@points-ledger/outbox");
    return {
      settings: [...INTAKE_SETTINGS, ...API_SETTINGS],
      check(settings) {
        checkAccessSettings(settings);
        readAddresses(settings.OUTBOX_URLS);
      },
      start: (...parts) => startApi(...parts, CONSOLE_DIR),
    };
  },
};
