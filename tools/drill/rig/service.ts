import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { ProducerOptions } from "points-ledger/producer";
import { type Answer, JournalReader } from "./journal.js";

const LANES = ["amqp", "redis", "transaction", "mysql"] as const;
export type Lane = (typeof LANES)[number];

export interface ServiceSetup {
  lane: Lane;
  journal: string;
  options: ProducerOptions;
  /** For the service's own connections: one URL for each of PostgreSQL's hosts, and its MySQL. */
  postgresUrls: string[];
  mysqlUrl: string;
}

export interface Order {
  number: number;
  event: object;
  rollBack: boolean;
}

const EXCHANGE_EVERY_MS = 20;

/** A producer in a process of its own. Only its journal says what it was promised. */
export class Service {
  readonly name: string;
  readonly answers: Record<Answer, number> = {
    confirmed: 0,
    stored: 0,
    committed: 0,
    "rolled-back": 0,
    rejected: 0,
  };
  private readonly open = new Map<number, { order: Order; answered(answer: Answer): void }>();
  private readonly journal: JournalReader;
  private readonly exchanging = setInterval(() => this.exchange(), EXCHANGE_EVERY_MS);
  private running: { child: ChildProcess; ended: Promise<unknown> } | undefined;
  /** Absent until a process is ready for orders. */
  private unsent: Order[] | undefined;
  private orders = 0;

  constructor(
    private readonly setup: ServiceSetup,
    private readonly onDeath: (error: Error) => void,
  ) {
    this.name = `${setup.lane} producer`;
    this.journal = new JournalReader(setup.journal);
  }

  get unanswered(): number {
    return this.open.size;
  }

  /** Resolves with the journal's last word on the event, however many processes that takes. */
  send(event: object, rollBack = false): Promise<Answer> {
    const order = { number: this.orders++, event, rollBack };
    this.unsent?.push(order);
    return new Promise((answered) => this.open.set(order.number, { order, answered }));
  }

  async start(): Promise<void> {
    const child = fork(new URL("./service-process.ts", import.meta.url), {
      execArgv: ["--import", "tsx"],
      cwd: new URL(".", import.meta.url),
      env: { PATH: process.env.PATH },
    });
    // Orders that meet a dead process stay open, and its death is reported below.
    child.on("error", () => {});
    const ended = new Promise((resolve) => child.once("exit", resolve)).then((code) => {
      if (this.running?.child === child)
        this.onDeath(new Error(`the ${this.name} ended by itself with code ${code}`));
    });
    this.running = { child, ended };
    child.send(this.setup);
    await once(child, "message");
    // A send that the killed process had no answer to is made again, with the same reqId. An answered one never is.
    this.exchange();
    this.unsent = [...this.open.values()].map(({ order }) => order);
  }

  async kill(): Promise<void> {
    const doomed = this.running;
    this.running = undefined;
    this.unsent = undefined;
    doomed?.child.kill("SIGKILL");
    await doomed?.ended;
  }

  async close(): Promise<void> {
    clearInterval(this.exchanging);
    await this.kill();
    this.journal.close();
  }

  private exchange(): void {
    if (this.unsent?.length) this.running?.child.send(this.unsent.splice(0));
    for (const [number, answer] of this.journal.news()) {
      this.answers[answer]++;
      if (answer === "rejected") continue;
      this.open.get(number)?.answered(answer);
      this.open.delete(number);
    }
  }
}
