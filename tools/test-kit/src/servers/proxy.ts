import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { LOOPBACK } from "./server.js";

/** A server may answer in several writes; the link outlives the first by this long. */
const REST_OF_REPLY_MS = 50;

export interface FaultProxy {
  /** The target's URL, through the proxy. */
  url: string;
  /** Resets every link, and each new one as it arrives. */
  cut(): void;
  /** Half-open: every link, new ones too, swallows everything for good and never closes. */
  freeze(): void;
  /** A slow server: each client chunk that matches is forwarded, and its link's replies are then held for `ms`. */
  delayRepliesAfter(match: (chunk: Buffer) => boolean, ms: number): void;
  /** New links work again, and replies that are held go on. Frozen links stay dead. */
  restore(): void;
  /**
   * Loses one reply, such as a COMMIT's or a confirm. The first client chunk that matches is forwarded, the
   * server's answer is dropped, and the link is reset, which resolves the promise.
   */
  dropReplyAfter(match: (chunk: Buffer) => boolean): Promise<void>;
  stop(): Promise<void>;
}

interface Trap {
  match(chunk: Buffer): boolean;
  sprung(): void;
}

/** A loopback TCP proxy that breaks the wire to `targetUrl`, which must name its port. */
export async function startProxy(targetUrl: string): Promise<FaultProxy> {
  const target = new URL(targetUrl);
  const sockets = new Set<Socket>();
  const traps = new Set<Trap>();
  let state: "open" | "cut" | "frozen" = "open";
  let delay: { match(chunk: Buffer): boolean; ms: number } | undefined;
  /** For each server socket whose replies are held, what lets them go. */
  const held = new Map<Socket, () => void>();

  function track(socket: Socket): Socket {
    sockets.add(socket);
    // Resets are this proxy's trade, and "close" follows each of them.
    return socket.on("error", () => {}).once("close", () => sockets.delete(socket));
  }

  const frozen = new WeakSet<Socket>();
  function freeze(socket: Socket): void {
    frozen.add(socket);
    socket.unpipe().resume();
  }

  function holdReplies(server: Socket, client: Socket, ms: number): void {
    const timer = setTimeout(letGo, ms).unref();
    function letGo(): void {
      clearTimeout(timer);
      held.delete(server);
      if (!frozen.has(server) && !client.destroyed) server.pipe(client);
      else server.resume();
    }
    server.unpipe().pause();
    held.set(server, letGo);
  }

  function link(client: Socket): void {
    const server = track(
      connect({ host: target.hostname, port: Number(target.port), noDelay: true, allowHalfOpen: true }),
    );
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      from.pipe(to);
      from.once("error", () => frozen.has(from) || reset(to));
    }
    client.on("data", (chunk: Buffer) => {
      if (!frozen.has(client) && !held.has(server) && delay?.match(chunk))
        holdReplies(server, client, delay.ms);
      const trap = frozen.has(client) ? undefined : [...traps].find(({ match }) => match(chunk));
      if (!trap) return;
      traps.delete(trap);
      client.once("close", trap.sprung);
      const resetSoon = () => setTimeout(() => [client, server].forEach(reset), REST_OF_REPLY_MS);
      server.unpipe().once("data", resetSoon).once("end", resetSoon).resume();
    });
  }

  // Without allowHalfOpen, Node would answer a frozen client's FIN with its own.
  const listener = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    track(client);
    if (state === "open") link(client);
    else if (state === "frozen") freeze(client);
    else reset(client);
  });
  await once(listener.listen(0, LOOPBACK), "listening");

  const url = new URL(targetUrl);
  url.host = `${LOOPBACK}:${(listener.address() as AddressInfo).port}`;
  return {
    url: url.href,
    cut() {
      state = "cut";
      sockets.forEach(reset);
    },
    freeze() {
      state = "frozen";
      sockets.forEach(freeze);
    },
    delayRepliesAfter(match, ms) {
      delay = { match, ms };
    },
    restore() {
      state = "open";
      delay = undefined;
      for (const letGo of held.values()) letGo();
    },
    dropReplyAfter: (match) => new Promise((sprung) => traps.add({ match, sprung })),
    stop: () =>
      new Promise((resolve) => {
        listener.close(() => resolve());
        sockets.forEach(reset);
      }),
  };
}

function reset(socket: Socket): void {
  // A socket that is still connecting, or sending its FIN, cannot send a reset.
  if (socket.readyState === "open" || socket.readyState === "writeOnly") socket.resetAndDestroy();
  else socket.destroy();
}
