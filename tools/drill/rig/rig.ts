import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Env, runPoints } from "@points-ledger/test-kit/points-process";
import type { FaultProxy } from "@points-ledger/test-kit/servers";
import pg from "pg";
import { BoundedWaits } from "../bounded-waits.js";
import type { Loss, Stall, Trouble } from "../checker/evidence.js";
import { RULES_FILE } from "../traffic/rules.js";
import { ApiClients } from "./api-clients.js";
import { ForeignService } from "./foreign-service.js";
import { type Network, type Several, startNetwork } from "./network.js";
import { Role, type RoleName } from "./role.js";
import { type Lane, Service } from "./service.js";
import { CHANGES_EXCHANGE, SHORTENED } from "./settings.js";
import type { Teardown } from "./teardown.js";

const DEPLOYMENT: [RoleName, number][] = [
  ["consumer", 3],
  ["retry-job", 2],
  ["scheduler", 2],
  ["api", 2],
];
const POSTGRES_LINKS = {
  consumer: "consumers",
  "retry-job": "jobs",
  scheduler: "jobs",
  api: "apis",
} as const;
const API_TOKEN = randomUUID();

/** A whole deployment, running and idle. */
export interface Rig extends Network {
  roles: Role[];
  services: Record<Lane, Service>;
  foreignService: ForeignService;
  clients: ApiClients;
  /** To whichever host is the primary. */
  db: pg.Pool;
  /** What the faults have done that on-call must hear of. */
  stalls: Stall[];
  losses: Loss[];
  /** When the latest of each kind ended. */
  lastOutage: Map<Trouble, number>;
  /** What the faults tell the traffic. */
  flow: {
    /** It may pile up further during one. */
    inOutage: boolean;
    /** The period of the bonus that is to be corrected next. */
    openPeriod: number;
  };
  /**
   * Its waits also fail when a process dies that no fault killed, since in production somebody would have to step
   * in.
   */
  wait: BoundedWaits;
}

export interface RigOptions {
  cluster: boolean;
  /** Where the journals and the roles' log are written. */
  folder: string;
  interrupted: AbortSignal;
  teardown: Teardown;
}

export async function startRig({ cluster, folder, interrupted, teardown }: RigOptions): Promise<Rig> {
  const died = new AbortController();
  const onDeath = (error: Error): void => died.abort(error);
  const wait = new BoundedWaits(AbortSignal.any([interrupted, died.signal]));
  const network = await startNetwork(cluster, folder, teardown);
  const { postgres, mysql, links } = network;
  interrupted.throwIfAborted();

  await Promise.all([
    points(postgres.primary.url, ["migrate"]).then(() =>
      points(postgres.primary.url, ["rules", "apply", "-"], RULES_FILE),
    ),
    points(mysql.url, ["migrate", "--producer-only"]),
  ]);
  class ToPrimary extends pg.Client {
    constructor() {
      super(postgres.primary.url);
      this.on("error", () => {});
    }
  }
  const db = new pg.Pool({ Client: ToPrimary, max: 3 }).on("error", () => {});
  teardown.add(() => db.end());
  const foreignService = new ForeignService(network);
  teardown.add(() => foreignService.close());
  await wait.until("the listener to connect", () => foreignService.ready);

  const log = join(folder, "roles.log");
  const roles = DEPLOYMENT.flatMap(([role, count]) =>
    Array.from(
      { length: count },
      (_, index) => new Role(role, `${role} ${index + 1}`, envOf(network, role, index), log, onDeath),
    ),
  );
  teardown.add(() => Promise.all(roles.map((role) => role.kill())));
  const clients = new ApiClients(
    roles.filter(({ role }) => role === "api"),
    API_TOKEN,
  );
  teardown.add(() => clients.close());

  function serviceOn(lane: Lane): Service {
    const options = {
      ...(lane === "redis"
        ? { redisUrl: links.redis.all[0].url }
        : { amqpUrl: urlsOf(links.rabbit.senders) }),
      databaseUrl: withEveryHost(links.postgres.producers),
      retryLimit: Number(SHORTENED.RETRY_LIMIT),
      retryDelays: SHORTENED.RETRY_DELAYS,
    };
    const postgresUrls = links.postgres.producers.map(({ url }) => url);
    const service = new Service(
      { lane, options, postgresUrls, mysqlUrl: mysql.url, journal: join(folder, `${lane}.journal`) },
      onDeath,
    );
    teardown.add(() => service.close());
    return service;
  }
  const services = {
    amqp: serviceOn("amqp"),
    redis: serviceOn("redis"),
    transaction: serviceOn("transaction"),
    mysql: serviceOn("mysql"),
  };

  const processes = [...roles, ...Object.values(services)];
  await wait.for("the processes to start", Promise.all(processes.map((one) => one.start())));
  // Until a consumer has bound the queue, the broker would confirm the foreign service's messages and drop them.
  const subscribed = roles.flatMap(
    (one) => (one.role === "consumer" && one.process?.logged("consuming")) || [],
  );
  await wait.for("the consumers to subscribe", Promise.all(subscribed));
  return {
    ...network,
    roles,
    services,
    foreignService,
    clients,
    db,
    wait,
    stalls: [],
    losses: [],
    lastOutage: new Map(),
    flow: { inOutage: false, openPeriod: 0 },
  };
}

/** Runs a command, and gives what it printed. */
export async function points(url: string, args: string[], input?: string): Promise<string> {
  const { code, stdout, stderr } = await runPoints(args, { DATABASE_URL: url }, { input });
  if (code !== 0) throw new Error(`points ${args.join(" ")} failed: ${stderr}${stdout}`);
  return stdout;
}

function envOf({ links, mail, mysql }: Network, role: RoleName, index: number): Env {
  return {
    ...SHORTENED,
    TYPE_CODES: "ADD:1,DEDUCT:2",
    DATABASE_URL: withEveryHost(links.postgres[POSTGRES_LINKS[role]]),
    AMQP_URL: urlsOf(links.rabbit[role === "consumer" ? "consumers" : "senders"], index),
    AMQP_CHANGES_EXCHANGE: CHANGES_EXCHANGE,
    REDIS_URL: urlsOf(links.redis.all),
    REDIS_QUEUE_URL: links.redis.all[0].url,
    OUTBOX_URLS: mysql.url,
    SMTP_URL: mail.url,
    ALERT_FROM: "points@example.com",
    ALERT_TO: "on-call@example.com",
    API_LISTEN: "127.0.0.1:0",
    API_TOKENS: `drill:write:${API_TOKEN}`,
    HEALTH_LISTEN: "127.0.0.1:0",
  };
}

/** Starting at different nodes spreads the processes over a cluster. */
function urlsOf(links: FaultProxy[], first = 0): string {
  return [...links.slice(first), ...links.slice(0, first)].map(({ url }) => url).join(",");
}

function withEveryHost(links: Several<FaultProxy>): string {
  const hosts = links.map(({ url }) => new URL(url).host);
  return links[0].url.replace(`@${hosts[0]}`, `@${hosts.join(",")}`);
}
