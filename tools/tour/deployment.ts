import { randomBytes } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { POINTS_BIN, runPoints } from "@points-ledger/test-kit/points-process";
import { type FaultProxy, startProxy, startServers } from "@points-ledger/test-kit/servers";
import { claimFolder, type DataFolder } from "@points-ledger/test-kit/servers/data-folder";
import { reservePort } from "@points-ledger/test-kit/servers/ports";
import { launchProcess } from "@points-ledger/test-kit/servers/process-group";
import { LOOPBACK } from "@points-ledger/test-kit/servers/server";
import { waitUntil } from "@points-ledger/test-kit/servers/wait-until";
import { type Mailbox, openMailbox } from "./mailbox.js";
import { type LocalSettings, shareSettings } from "./settings-files.js";

const DATA_FOLDER = ".local";
export const LOG_FILE = join(DATA_FOLDER, "points.log");
const READY_MS = 60_000;
/** The names of the tokens, by role. */
const STAFF = { operate: "local", programme: "marketing", support: "support", read: "finance" };

export interface LocalDeployment {
  databaseUrl: string;
  amqpUrl: string;
  /** The roles reach RabbitMQ through this, so that the tour can cut it off. */
  brokerLink: FaultProxy;
  mailbox: Mailbox;
  /** Each signs in with a token of that role. */
  consoleUrls: Record<keyof typeof STAFF, string>;
  /** How to call `points` from a second terminal so that it reaches this deployment. */
  command: string;
  /** Rejects if `points run` ends. */
  failed: Promise<never>;
  stop(): Promise<void>;
}

type Undo = () => unknown;

/** Starts the servers, a mail sink, the tables and every role. If any of them fails, those started are stopped. */
export async function startDeployment(): Promise<LocalDeployment> {
  const undos: Undo[] = [];
  async function stop(): Promise<void> {
    for (const undo of undos.splice(0).reverse()) await undo();
  }
  try {
    return { ...(await startParts(undos)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function startParts(undos: Undo[]): Promise<Omit<LocalDeployment, "stop">> {
  const folder = await claimFolder("tour", DATA_FOLDER);
  undos.push(folder.release);
  const { postgres, redis, rabbit, dispose } = await startServers({ dir: folder.path });
  undos.push(dispose);
  const brokerLink = await startProxy(rabbit.url);
  undos.push(brokerLink.stop);
  const mailbox = await openMailbox(join(DATA_FOLDER, "mail"));
  undos.push(mailbox.close);

  const api = `${LOOPBACK}:${await reservePort()}`;
  const tokens = Object.entries(STAFF).map(([role, name]) => ({
    role,
    name,
    secret: randomBytes(16).toString("hex"),
  }));
  const settings = {
    // Spelled out, or a PGSSLMODE meant for another server would apply.
    DATABASE_URL: `${postgres.url}?sslmode=disable`,
    AMQP_URL: rabbit.url,
    REDIS_URL: redis.url,
    SMTP_URL: mailbox.url,
    ALERT_FROM: "points@example.com",
    ALERT_TO: "on-call@example.com",
    // These take seconds where production takes minutes, because somebody is watching the tour.
    ALERT_INTERVAL: "3s",
    RECEIPT_WAIT: "1s",
    RETRY_DELAYS: "1s,2s,5s,15s,30s",
    API_LISTEN: api,
    API_TOKENS: tokens.map(({ name, role, secret }) => `${name}:${role}:${secret}`).join(),
    CONSOLE_URL: `http://${api}/`,
    HEALTH_LISTEN: `${LOOPBACK}:${await reservePort()}`,
  } satisfies LocalSettings;

  const migration = await runPoints(["migrate"], settings, { cwd: folder.path });
  if (migration.code !== 0) throw new Error(migration.stderr);
  const { failed } = await runRoles(folder, { ...settings, AMQP_URL: brokerLink.url }, undos);
  const files = { file: join(DATA_FOLDER, "points.env"), dotEnv: ".env" };
  const { command, withdraw } = shareSettings(files, settings, process.env);
  undos.push(withdraw);

  const signIns = tokens.map(({ role, secret }) => [role, `${settings.CONSOLE_URL}#token=${secret}`]);
  return {
    databaseUrl: settings.DATABASE_URL,
    amqpUrl: rabbit.url,
    brokerLink,
    mailbox,
    consoleUrls: Object.fromEntries(signIns),
    command,
    failed,
  };
}

/** Launched like a server: it sees no setting but these, and cannot outlive us. */
async function runRoles(
  folder: DataFolder,
  env: LocalSettings,
  undos: Undo[],
): Promise<Pick<LocalDeployment, "failed">> {
  rmSync(LOG_FILE, { force: true });
  const run = await launchProcess({
    command: [process.execPath, POINTS_BIN, "run"],
    folder: { ...folder, logFile: resolve(LOG_FILE) },
    env,
  });
  undos.push(() => Promise.all([run.ended, run.askToStop()]));
  const failed = run.ended.then((): never => {
    const lastLines = readFileSync(LOG_FILE, "utf8").split("\n").slice(-6).join("\n");
    throw new Error(`points run has stopped. ${LOG_FILE} ends:\n${lastLines}`);
  });

  const ready = waitUntil(async () => {
    const response = await fetch(`http://${env.HEALTH_LISTEN}/readyz`);
    const answer = await response.text();
    if (!response.ok) throw new Error(`points run is not ready: ${answer}`);
  }, AbortSignal.timeout(READY_MS));
  await Promise.race([ready, failed]);
  return { failed };
}
