import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { reservePort, type Server } from "@points-ledger/test-kit/servers";
import { claimFolder } from "@points-ledger/test-kit/servers/data-folder";
import { startServer } from "@points-ledger/test-kit/servers/lifecycle";
import { launchProcess } from "@points-ledger/test-kit/servers/process-group";
import { findExecutable, locateProgram } from "@points-ledger/test-kit/servers/programs";
import { stringify } from "yaml";

export interface Prometheus extends Server {
  /** The `data` of an answer of its HTTP API. */
  ask<Data>(path: string, query?: Record<string, string>): Promise<Data>;
}

export function findPrometheus(): Promise<string> {
  const find = (): string | undefined => findExecutable(["prometheus"], []);
  return locateProgram({ name: "Prometheus", apt: "prometheus", brew: "prometheus", find });
}

/** It scrapes the ports on loopback, and evaluates the rules, every second. */
export async function startPrometheus(ports: number[], rulesFile: string): Promise<Prometheus> {
  const [executable, port, folder] = [
    await findPrometheus(),
    await reservePort(),
    await claimFolder("prometheus"),
  ];
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: [rulesFile],
    scrape_configs: [
      { job_name: "points", static_configs: [{ targets: ports.map((one) => `127.0.0.1:${one}`) }] },
    ],
  };
  await writeFile(join(folder.path, "prometheus.yml"), stringify(config));
  const url = `http://127.0.0.1:${port}`;
  const command = [
    executable,
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=data",
    `--web.listen-address=127.0.0.1:${port}`,
  ];

  async function ask<Data>(path: string, query?: Record<string, string>): Promise<Data> {
    const response = await fetch(`${url}/api/v1/${path}?${new URLSearchParams(query)}`);
    if (!response.ok) throw new Error(`Prometheus answered ${response.status}: ${await response.text()}`);
    return ((await response.json()) as { data: Data }).data;
  }
  const server = await startServer({
    name: "Prometheus",
    url,
    port,
    folder,
    launch: () => launchProcess({ command, folder }),
    probe: () => ask("query", { query: "up" }),
  });
  return { ...server, ask };
}
