import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { LOOPBACK } from "@points-ledger/test-kit/servers/server";
import { CHECKOUT, run } from "./run.js";

export type Form = "tarball" | "git" | "global";

const OLDEST_NODE = "20.19.0";

/** Installs into an empty folder, and gives the path of `points`. */
export async function install(form: Form, folder: string): Promise<string> {
  const source = form === "git" ? `git+${pathToFileURL(CHECKOUT)}` : await pack(CHECKOUT, folder);
  if (form === "global") {
    await npmInstall(["--global", "--prefix", folder, source], folder);
    return join(folder, "bin/points");
  }
  await installInProject(source, folder, "module");
  return join(folder, "node_modules/.bin/points");
}

/** Makes `folder` a project whose one dependency is `source`. */
export async function installInProject(
  source: string,
  folder: string,
  type: "module" | "commonjs",
): Promise<void> {
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, type }));
  await npmInstall([source], folder);
  await checkEngines(folder);
}

/** Gives the path of the tarball, which is put in `folder`. */
export async function pack(clone: string, folder: string): Promise<string> {
  const [{ filename }] = JSON.parse(
    await run(["npm", "pack", "--json", "--pack-destination", folder], clone),
  );
  return join(folder, filename);
}

/** Anybody may publish under the workspaces' names, so they get a registry that must never be asked. */
async function npmInstall(args: string[], folder: string): Promise<void> {
  const lookUps: unknown[] = [];
  const registry = createServer((request, response) => {
    lookUps.push(request.url);
    response.writeHead(404).end();
  });
  await once(registry.listen(0, LOOPBACK), "listening");
  const address = `http://${LOOPBACK}:${(registry.address() as AddressInfo).port}`;
  await run(
    ["npm", "install", "--no-audit", `--@points-ledger:registry=${address}`, ...args],
    folder,
  ).finally(() => registry.close());
  assert.deepEqual(lookUps, [], "npm looked up a workspace's name");
}

/**
 * A user's install ignores our lockfile and takes the newest of everything. This is why package.json pins
 * light-my-request, which only fastify imports: its later versions bring in a package that needs Node 22.
 */
async function checkEngines(folder: string): Promise<void> {
  const selector = `:attr(engines, [node]):not(:semver(${OLDEST_NODE}, :attr(engines, [node])))`;
  const tooNew: { pkgid: string }[] = JSON.parse(await run(["npm", "query", selector], folder));
  assert.equal(
    tooNew.length,
    0,
    `these do not run on Node ${OLDEST_NODE}: ${tooNew.map(({ pkgid }) => pkgid)}`,
  );
}
