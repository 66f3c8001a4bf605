import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { copyTlsFiles } from "./data-folder.js";
import type { TlsFiles } from "./server.js";

/** The share of the machine's memory above which the broker blocks publishers. */
export const MEMORY_WATERMARK = "0.6";

export interface RabbitConfig {
  address: string;
  port: number;
  tls?: TlsFiles & { port: number };
  password: string;
  /** The nodes of the cluster to join on the first start, this one included. */
  peers: string[];
}

export async function writeRabbitConfig(folder: string, config: RabbitConfig): Promise<void> {
  const { address, port, tls, password, peers } = config;
  const lines = [
    `listeners.tcp.1 = ${address}:${port}`,
    "default_user = points",
    `default_pass = ${password}`,
    `vm_memory_high_watermark.relative = ${MEMORY_WATERMARK}`,
    ...peers.map((peer, index) => `cluster_formation.classic_config.nodes.${index + 1} = ${peer}`),
  ];
  if (tls) {
    await copyTlsFiles(tls, folder);
    lines.push(
      `listeners.ssl.1 = ${address}:${tls.port}`,
      // Relative to the data folder: RabbitMQ cannot parse every path that a folder may have.
      "ssl_options.certfile = cert.pem",
      "ssl_options.keyfile = key.pem",
      "ssl_options.verify = verify_none",
    );
  }
  await writeFile(join(folder, "rabbitmq.conf"), `${lines.join("\n")}\n`);
  await writeFile(join(folder, "enabled_plugins"), "[].\n");
  await writeFile(join(folder, ".erlang.cookie"), password, { mode: 0o600 });
}

/** Names every file that RabbitMQ would otherwise take from /etc or /var, whether we write it or not. */
export function rabbitEnvironment(home: string, nodeName: string): Record<string, string> {
  return {
    HOME: home,
    LANG: "C.UTF-8",
    RABBITMQ_NODENAME: nodeName,
    RABBITMQ_CONF_ENV_FILE: `${home}/rabbitmq-env.conf`,
    RABBITMQ_CONFIG_FILE: `${home}/rabbitmq.conf`,
    RABBITMQ_CONFIG_FILES: `${home}/conf.d`,
    RABBITMQ_ADVANCED_CONFIG_FILE: `${home}/advanced.config`,
    RABBITMQ_ENABLED_PLUGINS_FILE: `${home}/enabled_plugins`,
    RABBITMQ_MNESIA_BASE: `${home}/data`,
    RABBITMQ_LOG_BASE: home,
    RABBITMQ_LOGS: "-",
    // Idle schedulers would spin on the cores that the other servers need.
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "+sbwt none +sbwtdcpu none +sbwtdio none",
  };
}
