import type { Socket } from "node:net";
import { describeError, joinWritesUntilNextTick, within } from "@points-ledger/runtime";
import { type ChannelModel, connect } from "amqplib";

/** RabbitMQ's guide warns that anything lower is likely to drop links that are only busy. Its default is 60. */
const HEARTBEAT_SECONDS = 5;
/** How much longer than one heartbeat the broker may stay silent. */
const GRACE_SECONDS = 3;
const CONNECT_TIMEOUT_MS = 3_000;
const CLOSE_TIMEOUT_MS = 1_000;

/** One connection to one node. It is never reused: whatever goes wrong, it is dropped and another is opened. */
export interface Link {
  model: ChannelModel;
  /** Fires when the link has ended for any reason, which it carries. */
  ended: AbortSignal;
  /** Destroys the socket. A polite close hangs on a link that is blocked or silent. */
  drop(reason: unknown): void;
  close(): Promise<void>;
}

export async function openLink(url: string, name: string): Promise<Link> {
  const address = new URL(url);
  const ownHeartbeat = !address.searchParams.has("heartbeat");
  if (ownHeartbeat) address.searchParams.set("heartbeat", String(HEARTBEAT_SECONDS));
  const end = new AbortController();
  const drop = (reason: unknown): void => end.abort(describeError(reason ?? "the connection closed"));
  const socketOptions = {
    noDelay: true,
    timeout: CONNECT_TIMEOUT_MS,
    signal: end.signal,
    clientProperties: { connection_name: `points-ledger ${name}` },
  };
  const model = await connect(address.href, socketOptions);
  model.on("error", drop).on("close", drop);
  const socket = (model.connection as unknown as { stream: Socket }).stream;
  joinWrites(socket);
  if (ownHeartbeat) dropWhenSilent(socket, drop, end.signal);
  return {
    model,
    ended: end.signal,
    drop,
    async close() {
      await within(CLOSE_TIMEOUT_MS, model.close().catch(drop));
      drop("closed");
    },
  };
}

/** amqplib writes each message by itself. */
function joinWrites(socket: Socket): void {
  const write = socket.write.bind(socket);
  socket.write = (frames: Uint8Array): boolean => {
    joinWritesUntilNextTick(socket);
    return write(frames);
  };
}

/** amqplib takes two or three heartbeats to notice a dead link, and events would stand still for all that time. */
function dropWhenSilent(socket: Socket, drop: Link["drop"], ended: AbortSignal): void {
  let heard = 0;
  // Ticks are counted rather than time, so a stall of our own is not taken for the broker's silence.
  let silentSeconds = 0;
  const ticker = setInterval(() => {
    silentSeconds = socket.bytesRead === heard ? silentSeconds + 1 : 0;
    heard = socket.bytesRead;
    if (silentSeconds >= HEARTBEAT_SECONDS + GRACE_SECONDS)
      drop(`nothing from RabbitMQ for ${silentSeconds} s`);
  }, 1_000);
  ended.addEventListener("abort", () => clearInterval(ticker));
}
