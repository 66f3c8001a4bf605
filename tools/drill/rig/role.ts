import { appendFileSync } from "node:fs";
import { type Env, PointsProcess } from "@points-ledger/test-kit/points-process";

export type RoleName = "consumer" | "retry-job" | "scheduler" | "api";

/** The kernel closes a role's standard input however the drill dies, so no role outlives it. */
const LIFELINE = "data:text/javascript,process.stdin.on('end',()=>process.exit(1)).resume()";

/** Sets the clock as the process sees it. Its monotonic timer stays right, as when a machine's clock is wrong. */
function clockAhead(ms: number): string {
  const code = `globalThis.Date = class extends Date {
    constructor(...time) { super(...(time.length > 0 ? time : [new.target.now()])); }
    static now() { return super.now() + ${ms}; }
  };`;
  return `data:text/javascript,${encodeURIComponent(code)}`;
}

/** One place in the deployment, filled by a new process after each kill. */
export class Role {
  process: PointsProcess | undefined;

  constructor(
    readonly role: RoleName,
    readonly name: string,
    private readonly env: Env,
    private readonly logFile: string,
    private readonly onDeath: (error: Error) => void,
  ) {}

  async start(clockAheadMs = 0): Promise<void> {
    const imports = clockAheadMs === 0 ? [LIFELINE] : [LIFELINE, clockAhead(clockAheadMs)];
    const started = new PointsProcess(this.role, this.env, {
      nodeArgs: imports.flatMap((code) => ["--import", code]),
    });
    this.process = started;
    started.on("line", (line) => {
      // These log lines name every event, and would bury the few lines about a fault.
      if (line.reqIds && line.level === "info") return;
      if (line.outcome) return;
      appendFileSync(this.logFile, `${JSON.stringify({ name: this.name, ...line, time: new Date() })}\n`);
    });
    void started.exited.then((code) => {
      if (this.process === started)
        this.onDeath(new Error(`${this.name} ended by itself with code ${code}: ${started.stderr}`));
    });
    await started.logged("started");
  }

  async kill(): Promise<void> {
    const doomed = this.process;
    this.process = undefined;
    await doomed?.stop("SIGKILL");
  }
}
