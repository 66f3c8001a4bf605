import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runPoints } from "@points-ledger/test-kit/points-process";
import { reservePort } from "@points-ledger/test-kit/servers/ports";
import { expect, onTestFinished, test } from "vitest";

const TSX = createRequire(import.meta.url).resolve("tsx");
const MAIN = fileURLToPath(new URL("main.ts", import.meta.url));

interface Start {
  child: ChildProcess;
  output: string;
  exited: Promise<unknown[]>;
}

function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "points tour "));
  onTestFinished(() => rmSync(folder, { recursive: true, maxRetries: 5 }));
  return folder;
}

function start(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}): Start {
  const child = spawn(process.execPath, ["--import", TSX, MAIN, ...args], {
    cwd,
    env: { ...process.env, ...env },
  });
  const started = { child, output: "", exited: once(child, "close") };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      started.output += text;
    });
  }
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await started.exited;
  });
  return started;
}

test("the tour stays up for a second terminal, and runs again after a hard kill", {
  timeout: 240_000,
}, async () => {
  const cwd = scratchFolder();
  const first = start(cwd, []);
  await expect.poll(() => first.output, { timeout: 120_000 }).toContain("Ctrl-C");
  expect(first.output).toMatch(
    /duplicate.*stored.*applied.*invalid.*mailed.*confirmed.*applied.*went missing/s,
  );

  const suggested = String(/npx points (.*)trace/.exec(first.output)?.[1])
    .split(" ")
    .filter(Boolean);
  const balance = await runPoints([...suggested, "balance", "1001", "--json"], {}, { cwd });
  expect(JSON.parse(balance.stdout)).toMatchObject({ balance: 397 });
  expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
  const [, address, token] = /Console: (\S+)#token=(\w+)/.exec(first.output) ?? [];
  const user = await fetch(`${address}v1/users/1001`, { headers: { authorization: `Bearer ${token}` } });
  expect(await user.json()).toMatchObject({ balance: 397 });
  for (const [label, role] of Object.entries({
    "edit the rules": "programme",
    "As support": "support",
    "Only to read": "read",
  })) {
    const authorization = `Bearer ${new RegExp(`${label}: \\S+#token=(\\w+)`).exec(first.output)?.[1]}`;
    expect(await (await fetch(`${address}v1/me`, { headers: { authorization } })).json()).toMatchObject({
      role,
    });
  }
  expect(readFileSync(join(cwd, String(/\.local\/mail\/\S+/.exec(first.output))), "utf8")).toContain(address);

  // Each process holds its data folder, so the next start also shows that none was left.
  first.child.kill("SIGKILL");
  const elsewhere = `127.0.0.1:${await reservePort()}`;
  const second = start(cwd, ["--exit"], {
    DATABASE_URL: `postgres://${elsewhere}/real`,
    AMQP_URL: `amqp://${elsewhere}`,
    AMQP_ROUTING_KEY: "another.key",
    PGSSLMODE: "require",
  });
  const [code] = await second.exited;
  expect(second.output).toContain("User 1001 has 794 points");
  expect(code).toBe(0);
  expect(readFileSync(join(cwd, ".local/points.log"), "utf8")).toContain('"msg":"stopped"');
  expect(existsSync(join(cwd, ".env"))).toBe(false);
});
