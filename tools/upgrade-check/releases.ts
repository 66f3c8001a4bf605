import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { installInProject, pack } from "../packaging/install.js";
import { CHECKOUT, run } from "../packaging/run.js";

const RELEASE_0_2 = "071ca4c";

export interface Releases {
  /** The folders in which each is installed. */
  old: string;
  current: string;
}

/** Installs both from tarballs. Unless one is given, that of 0.2 is built from this clone's history. */
export async function installReleases(scratch: string, oldTarball?: string): Promise<Releases> {
  const [old, current] = [join(scratch, "old"), join(scratch, "current")];
  await Promise.all([mkdir(old), mkdir(current)]);
  await installInProject(oldTarball ? resolve(oldTarball) : await packOld(scratch), old, "module");
  await installInProject(await pack(CHECKOUT, scratch), current, "module");
  return { old, current };
}

async function packOld(scratch: string): Promise<string> {
  const source = join(scratch, "source");
  await run(["git", "clone", "--quiet", "--no-checkout", CHECKOUT, source], scratch);
  await run(["git", "checkout", "--quiet", RELEASE_0_2], source);
  await run(["npm", "ci", "--include=dev"], source);
  return pack(source, scratch);
}
