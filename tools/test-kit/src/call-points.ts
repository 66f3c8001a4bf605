import { type ChildProcess, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import pLimit from "p-limit";
import { onTestFinished } from "vitest";
import type { Env, Finished } from "./points-process.js";

const HOST = new URL("command-host.js", import.meta.url);

const inTurn = pLimit(1);
let idle: ChildProcess | undefined;

/**
 * As `runPoints`, at a tenth of the cost: the calls take turns in a process that has the command loaded already.
 * Not for a role, for commands that must run at once, or for a variable that Node itself reads.
 */
export function callPoints(
  args: string[],
  env: Env,
  { input }: { input?: string | Buffer } = {},
): Promise<Finished> {
  let busy: ChildProcess | undefined;
  onTestFinished(() => void busy?.kill("SIGKILL"));
  return inTurn(async () => {
    const host =
      idle ?? fork(HOST, { cwd: tmpdir(), env: {}, execArgv: [], silent: true, serialization: "advanced" });
    [busy, idle] = [host, undefined];
    const endMark = randomUUID();
    host.send({ args, env: { PATH: process.env.PATH, ...env }, input, endMark });
    const [stdout, stderr] = await Promise.all([
      readUntil(host, "stdout", endMark),
      readUntil(host, "stderr", endMark),
    ]);
    busy = undefined;
    if (stdout.code !== undefined) idle = host;
    return { code: stdout.code ?? host.exitCode, stdout: stdout.text, stderr: stderr.text };
  });
}

/** The text before the mark and the exit code after it, or all the text if the process ends instead. */
function readUntil(
  host: ChildProcess,
  stream: "stdout" | "stderr",
  endMark: string,
): Promise<{ text: string; code?: number }> {
  return new Promise((resolve) => {
    let text = "";
    const ended = (): void => resolve({ text });
    const read = (more: string): void => {
      text += more;
      const [before = "", code] = text.split(endMark);
      if (!code) return;
      host.off("close", ended)[stream]?.off("data", read);
      resolve({ text: before, code: Number(code) });
    };
    host.once("close", ended)[stream]?.setEncoding("utf8").on("data", read);
  });
}
