import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { TlsFiles } from "./server.js";
import { waitUntil } from "./wait-until.js";

/** How long the servers of an owner that was just killed may take to follow it. */
const HANDOVER_MS = 3_000;

export interface DataFolder {
  path: string;
  temporary: boolean;
  password: string;
  /** Where the server's output goes. */
  logFile: string;
  /** An open file. The folder is taken for as long as any process holds it. */
  lock: number;
  release(): void;
}

// An interrupted test run exits without its teardown, and would leave its temporary folders behind.
const held = new Set<() => void>();
process.once("exit", () => {
  for (const release of held) release();
});

const SHARED_MEMORY = "/dev/shm";
const ROOM_BYTES = 2 ** 31;

/** A folder in memory, if this machine has one with room for a server. A container's is often only 64 MiB. */
export function memoryFolder(): string | undefined {
  if (!fs.existsSync(SHARED_MEMORY)) return undefined;
  const { bavail, bsize } = fs.statfsSync(SHARED_MEMORY);
  return bavail * bsize >= ROOM_BYTES ? SHARED_MEMORY : undefined;
}

/** Takes `dir` for this process, or a temporary folder under `parent` that `release` removes. */
export async function claimFolder(name: string, dir?: string, parent = tmpdir()): Promise<DataFolder> {
  const path = dir === undefined ? fs.mkdtempSync(join(parent, `points-${name}-`)) : resolve(dir);
  fs.mkdirSync(path, { recursive: true });
  fs.chmodSync(path, 0o700);
  const lock = await waitUntil(() => takeLock(path), AbortSignal.timeout(HANDOVER_MS));

  const passwordFile = join(path, "password");
  if (!fs.existsSync(passwordFile)) {
    fs.writeFileSync(passwordFile, randomBytes(16).toString("hex"), { mode: 0o600, flush: true });
  }

  function release(): void {
    if (!held.delete(release)) return;
    fs.closeSync(lock);
    if (dir === undefined) fs.rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  }
  held.add(release);

  const password = fs.readFileSync(passwordFile, "utf8").trim();
  return { path, temporary: dir === undefined, password, logFile: join(path, "server.log"), lock, release };
}

/** As cert.pem and key.pem, since a server in a container sees no folder but its own. */
export async function copyTlsFiles({ cert, key }: TlsFiles, folder: string): Promise<void> {
  await fs.promises.copyFile(cert, join(folder, "cert.pem"));
  await fs.promises.copyFile(key, join(folder, "key.pem"));
}

/**
 * Node has no flock, and a recorded pid may be another process's by now. A FIFO cannot go stale: opening
 * it to write fails with ENXIO exactly when no living process has it open to read.
 */
function takeLock(folder: string): number {
  const { O_RDONLY, O_WRONLY, O_NONBLOCK } = fs.constants;
  const fifo = join(folder, "in-use");
  if (!fs.existsSync(fifo)) execFileSync("mkfifo", [fifo]);
  try {
    fs.closeSync(fs.openSync(fifo, O_WRONLY | O_NONBLOCK));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENXIO") throw error;
    return fs.openSync(fifo, O_RDONLY | O_NONBLOCK);
  }
  throw new Error(`${folder} is in use by another running process. Stop that one first.`);
}
