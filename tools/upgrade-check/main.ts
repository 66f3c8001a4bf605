// `npm run check:upgrade -- [TARBALL OF 0.2]`: upgrades a running 0.2 to the working tree, with events in flight.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { startServers } from "@points-ledger/test-kit/servers";
import { installReleases } from "./releases.js";
import { stopRoles, upgrade } from "./upgrade.js";

const MOST_MINUTES = 10;

async function tooLong(): Promise<never> {
  await pause(MOST_MINUTES * 60_000);
  throw new Error(`The upgrade is not done after ${MOST_MINUTES} minutes`);
}

const servers = await startServers();
const scratch = await mkdtemp(join(tmpdir(), "points-upgrade-"));
try {
  console.log("Installing both releases");
  const releases = await installReleases(scratch, process.argv[2]);
  for (const careless of [false, true]) {
    const entries = await Promise.race([upgrade(servers, releases, careless), tooLong()]);
    const how = careless ? "With roles of 0.2 left running" : "As CHANGELOG.md says";
    console.log(`${how}: ${entries} entries, and every balance is right.`);
  }
} catch (error) {
  console.error(error);
  process.exitCode = 1;
} finally {
  // A failed check leaves connections open, which fail in turn as their servers go.
  process.on("uncaughtException", () => {});
  await stopRoles("SIGKILL");
  await servers.dispose();
  await rm(scratch, { recursive: true, force: true });
  process.exit();
}
