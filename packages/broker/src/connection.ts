import { once } from "node:events";
import { describeError, type Log, type Loop, startLoop, UsageError } from "@points-ledger/runtime";
import { type Link, openLink } from "./link.js";
import { refusalOf } from "./refusals.js";

/** Keeps a link that breaks as soon as it is made from spinning. */
const RECONNECT_PAUSE_MS = 100;

export interface ConnectionOptions {
  urls: string[];
  /** Shown in logs and in the broker's list of connections. */
  name: string;
  log: Log;
  /** Runs on every new link. If it throws, the link is dropped and another is tried. */
  setUp?(link: Link): Promise<void>;
}

/** Keeps one link open to any of the nodes. */
export class Connection {
  /** Present only while it is open and set up. */
  link: Link | undefined;
  private loop: Loop | undefined;
  private turn = 0;

  private constructor(private readonly options: ConnectionOptions) {}

  /** Resolves after the first attempt, connected or not. Rejects only if the broker, or `setUp`, said no. */
  static async open(options: ConnectionOptions): Promise<Connection> {
    const connection = new Connection(options);
    await connection.connect().catch((error) => {
      if (error instanceof UsageError) throw error;
      const refusal = refusalOf(error);
      if (refusal) throw new UsageError(`AMQP_URL: ${refusal}`);
    });
    connection.loop = startLoop(`connecting to RabbitMQ (${options.name})`, options.log, (stopping) =>
      connection.step(stopping),
    );
    return connection;
  }

  /** `lastUse` runs if there is a link, once no other can be opened. */
  async close(lastUse?: () => Promise<void>): Promise<void> {
    await this.loop?.stop();
    if (this.link) await lastUse?.();
    await this.link?.close();
  }

  private async step(stopping: AbortSignal): Promise<number> {
    const { link, options } = this;
    if (!link) {
      await this.connect().catch((error) =>
        Promise.reject(new Error(refusalOf(error) ?? describeError(error))),
      );
      return 0;
    }
    await once(link.ended, "abort", { signal: stopping });
    options.log.warn({ error: link.ended.reason }, `lost the connection to RabbitMQ (${options.name})`);
    return RECONNECT_PAUSE_MS;
  }

  private async connect(): Promise<void> {
    const link = await this.firstNodeThatAnswers();
    try {
      await this.options.setUp?.(link);
      link.ended.throwIfAborted();
    } catch (error) {
      link.drop(error);
      throw error;
    }
    this.link = link;
    link.ended.addEventListener("abort", () => {
      this.link = undefined;
    });
  }

  private async firstNodeThatAnswers(): Promise<Link> {
    const { urls, name } = this.options;
    let refused: unknown;
    for (let left = urls.length; ; left--) {
      try {
        return await openLink(urls[this.turn++ % urls.length] as string, name);
      } catch (error) {
        if (refusalOf(error)) refused ??= error;
        if (left === 1) throw refused ?? error;
      }
    }
  }
}
