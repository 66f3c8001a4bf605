import { rm } from "node:fs/promises";
import { join } from "node:path";
import {
  type FaultProxy,
  type MailSink,
  type PostgresRelay,
  type RabbitServer,
  type Server,
  startMailSink,
  startMariaDb,
  startPostgresRelay,
  startProxy,
  startRabbit,
  startRabbitCluster,
  startRedis,
} from "@points-ledger/test-kit/servers";
import type { ReceivedMail } from "../checker/evidence.js";
import type { Teardown } from "./teardown.js";

const CLUSTER_SIZE = 3;
/** Room for the indexes of millions of entries, and little log to replay after a crash. */
const POSTGRES_SETTINGS = { shared_buffers: "512MB", checkpoint_timeout: "30s" };

export type Several<T> = [T, ...T[]];

/** The servers, and the proxies through which the product reaches them. The drill itself goes direct. */
export interface Network {
  postgres: PostgresRelay;
  /** A sending service's own database. */
  mysql: Server;
  rabbits: Several<RabbitServer>;
  /** All are lock nodes. The first also holds the list. */
  redises: Several<Server>;
  mail: MailSink;
  mails: ReceivedMail[];
  /** One proxy for each host. They are kept apart by user, so that a fault can be aimed at one kind. */
  links: {
    postgres: Record<"producers" | "consumers" | "jobs" | "apis", Several<FaultProxy>>;
    rabbit: Record<"senders" | "consumers", Several<FaultProxy>>;
    redis: Record<"all", Several<FaultProxy>>;
  };
  /** Of a single broker that is down. */
  deleteRabbitData(): Promise<void>;
}

export async function startNetwork(cluster: boolean, folder: string, teardown: Teardown): Promise<Network> {
  function kept<T extends Pick<Server, "dispose">>(server: T): T {
    teardown.add(server.dispose);
    return server;
  }
  const rabbitDir = join(folder, "rabbit");
  async function startRabbits(): Promise<RabbitServer[]> {
    if (cluster) return (await startRabbitCluster(CLUSTER_SIZE)).map(kept);
    teardown.add(() => rm(rabbitDir, { recursive: true, force: true }));
    const rabbit = kept(await startRabbit({ dir: rabbitDir }));
    // Its data is not wanted, so it need not shut down in order.
    teardown.add(rabbit.crash);
    return [rabbit];
  }
  async function startRedises(): Promise<Server[]> {
    const redises: Server[] = [];
    while (redises.length < (cluster ? CLUSTER_SIZE : 1)) redises.push(kept(await startRedis()));
    return redises;
  }
  const starting = [
    startPostgresRelay(join(folder, "postgres"), POSTGRES_SETTINGS).then(kept),
    startMariaDb().then(kept),
    startRabbits() as Promise<Several<RabbitServer>>,
    startRedises() as Promise<Several<Server>>,
  ] as const;
  // If one fails, the others must still be known to the teardown.
  await Promise.allSettled(starting);
  const [postgres, mysql, rabbits, redises] = await Promise.all(starting);

  const mail = await startMailSink();
  teardown.add(mail.stop);
  const mails: ReceivedMail[] = [];
  mail.onMail = ({ subject, text }) => mails.push({ subject, text, time: Date.now() });

  async function linkTo({ url }: Server): Promise<FaultProxy> {
    const proxy = await startProxy(url);
    teardown.add(proxy.stop);
    return proxy;
  }
  const linksTo = (servers: Server[]) => Promise.all(servers.map(linkTo)) as Promise<Several<FaultProxy>>;
  const links = {
    postgres: {
      producers: await linksTo(postgres.hosts),
      consumers: await linksTo(postgres.hosts),
      jobs: await linksTo(postgres.hosts),
      apis: await linksTo(postgres.hosts),
    },
    rabbit: { senders: await linksTo(rabbits), consumers: await linksTo(rabbits) },
    redis: { all: await linksTo(redises) },
  };
  const deleteRabbitData = () => rm(join(rabbitDir, "data"), { recursive: true });
  return { postgres, mysql, rabbits, redises, mail, mails, links, deleteRabbitData };
}
