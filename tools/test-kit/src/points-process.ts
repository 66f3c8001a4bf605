import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const POINTS_BIN = fileURLToPath(new URL("../../../apps/cli/bin/points.js", import.meta.url));

export type Env = Record<string, string | undefined>;
export type LogLine = { msg: string } & Record<string, unknown>;

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

interface Options {
  /** By default not the checkout, whose `.env` may name a real ledger. */
  cwd?: string;
  nodeArgs?: string[];
  /** An installed `points`, in place of the checkout's. */
  bin?: string;
}

/** The built command, with these settings and none from our own environment. */
function spawnPoints(args: string[], env: Env, options: Options): ChildProcess {
  const { cwd = tmpdir(), nodeArgs = [], bin = POINTS_BIN } = options;
  return spawn(process.execPath, [...nodeArgs, bin, ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
  });
}

export async function runPoints(
  args: string[],
  env: Env,
  /** With `onOutput`, standard output is not kept. */
  options: Options & { input?: string | Buffer; onOutput?: (bytes: Buffer) => void } = {},
): Promise<Finished> {
  const child = spawnPoints(args, env, options);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    if (stream === "stdout" && options.onOutput) child.stdout?.on("data", options.onOutput);
    else
      child[stream]?.setEncoding("utf8").on("data", (text) => {
        output[stream] += text;
      });
  }
  child.stdin?.on("error", () => {}).end(options.input);
  const [code] = await once(child, "close");
  return { code, ...output };
}

const LINES_KEPT = 2_000;

/** A role in a process of its own. */
export class PointsProcess extends EventEmitter<{ line: [LogLine] }> {
  readonly child: ChildProcess;
  /** The start of its log. */
  readonly lines: LogLine[] = [];
  readonly exited: Promise<number | null>;
  stderr = "";

  constructor(role: string, env: Env, options: Options = {}) {
    super();
    this.child = spawnPoints([role], env, options);
    this.exited = once(this.child, "close").then(([code]) => code);
    this.child.stderr?.on("data", (text) => {
      this.stderr += text;
    });
    createInterface(this.child.stdout as NodeJS.ReadableStream).on("line", (text) => {
      // A kill can cut the last line short.
      if (!text.endsWith("}") || (this.lines.length >= LINES_KEPT && this.listenerCount("line") === 0))
        return;
      const line = JSON.parse(text);
      if (this.lines.length < LINES_KEPT) this.lines.push(line);
      this.emit("line", line);
    });
  }

  /** The first line, past or future, whose message contains `text`. Rejects if the process ends first. */
  logged(text: string): Promise<LogLine> {
    return new Promise((resolve, reject) => {
      const look = (line: LogLine): void => {
        if (!line.msg.includes(text)) return;
        this.off("line", look);
        resolve(line);
      };
      this.on("line", look);
      this.lines.forEach(look);
      this.exited.then((code) =>
        reject(new Error(`points ended with ${code} before logging "${text}": ${this.stderr}`)),
      );
    });
  }

  /** Asks for `/healthz`, `/readyz` or `/metrics`. */
  async get(path: string): Promise<Response> {
    const { port } = await this.logged("serving health");
    return fetch(`http://127.0.0.1:${port}${path}`);
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}
