import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { FastifyInstance, FastifyRequest } from "fastify";

/** Of bodies that are still arriving, and answers that have not been read. */
export const MOST_WAITING_BYTES = 48 * 1024 * 1024;
/** Roughly what a request takes in memory, apart from its body and its answer. */
const REQUEST_BYTES = 16 * 1024;
/** A file is read ahead by two chunks. */
const STREAM_BYTES = 128 * 1024;
/** One packet can carry a thousand requests, and Node starts them all at once. */
const MOST_PIPELINED = 32;

/** What waits for the clients of one token, oldest first. */
interface Share {
  bytes: number;
  responses: Map<ServerResponse, number>;
}

/**
 * Bounds the memory that waits for clients to write or to read. Past the bound, the token that holds most loses its
 * oldest connections. A prompt client is never the oldest, so slow ones cannot turn it away.
 */
export class SlowClients {
  private readonly unanswered = new Map<Socket, Set<ServerResponse>>();
  /** By the caller's principal, while anything waits for it. Requests without a token share one. */
  private readonly shares = new Map<string | undefined, Share>();
  private onIdle = (): void => {};

  guard(app: FastifyInstance): void {
    app.addHook("onRequest", (_, reply, done) => {
      if (this.open(reply.raw)) done();
      else reply.hijack();
    });
    app.addHook("preParsing", (request, reply, _, done) => {
      const bytes = bodyBytesOf(request);
      if (bytes > 0) this.hold(request, reply.raw, bytes);
      done();
    });
    app.addHook("preValidation", (_, reply, done) => {
      this.release(reply.raw);
      done();
    });
    app.addHook("onSend", (request, reply, payload, done) => {
      // A socket would keep both a text and its bytes.
      const answer =
        typeof payload === "string" && payload.length > REQUEST_BYTES ? Buffer.from(payload) : payload;
      const isWhole = typeof answer === "string" || Buffer.isBuffer(answer);
      this.hold(request, reply.raw, isWhole ? answer.length : answer ? STREAM_BYTES : 0);
      done(null, answer);
    });
  }

  /** Resolves once every request has been answered, or has lost its connection. */
  finished(): Promise<void> {
    return new Promise((resolve) => {
      this.onIdle = () => [...this.unanswered.values()].every(({ size }) => size === 0) && resolve();
      this.onIdle();
    });
  }

  /** False if the connection has been dropped. */
  private open(response: ServerResponse): boolean {
    const { socket } = response.req;
    if (socket.destroyed) return false;
    const responses = this.unanswered.get(socket) ?? new Set();
    // A pipelined response that has not had its turn gets no `close` event of its own.
    if (!this.unanswered.has(socket)) socket.once("close", () => this.drop(socket));
    this.unanswered.set(socket, responses.add(response));
    response.once("close", () => {
      responses.delete(response);
      this.release(response);
      this.onIdle();
    });
    if (responses.size > MOST_PIPELINED) this.drop(socket);
    return !socket.destroyed;
  }

  private drop(socket: Socket): void {
    socket.destroy();
    for (const response of this.unanswered.get(socket) ?? []) this.release(response);
    this.unanswered.delete(socket);
    this.onIdle();
  }

  private hold({ caller }: Partial<FastifyRequest>, response: ServerResponse, bytes: number): void {
    this.release(response);
    if (!this.unanswered.get(response.req.socket)?.has(response)) return;
    const own = this.shares.get(caller?.principal) ?? { bytes: 0, responses: new Map() };
    this.shares.set(caller?.principal, own);
    own.responses.set(response, REQUEST_BYTES + bytes);
    own.bytes += REQUEST_BYTES + bytes;

    const shares = [...this.shares.values()];
    while (shares.reduce((sum, share) => sum + share.bytes, 0) > MOST_WAITING_BYTES) {
      const [oldest] = shares
        .reduce((most, share) => (share.bytes > most.bytes ? share : most))
        .responses.keys();
      // An answer that is large by itself gets its chance, until the next one comes.
      if (!oldest || oldest === response) return;
      this.drop(oldest.req.socket);
    }
  }

  private release(response: ServerResponse): void {
    for (const [principal, share] of this.shares) {
      share.bytes -= share.responses.get(response) ?? 0;
      share.responses.delete(response);
      if (share.responses.size === 0) this.shares.delete(principal);
    }
  }
}

/** The most that the request's body can take. */
export function bodyBytesOf({ headers, routeOptions }: FastifyRequest): number {
  const stated = headers["transfer-encoding"] ? Infinity : Number(headers["content-length"] ?? 0);
  return stated && Math.min(stated, routeOptions.bodyLimit);
}
