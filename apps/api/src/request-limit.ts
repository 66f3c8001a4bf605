import { within } from "@points-ledger/runtime";
import type { FastifyInstance, FastifyRequest } from "fastify";
import pLimit, { type LimitFunction } from "p-limit";
import { ApiError } from "./errors.js";
import { bodyBytesOf } from "./slow-clients.js";

/** Enough requests to fill one of the intake's batches. */
export const MOST_REQUESTS = 1_000;
/** A thousand events of the largest size, or two of the largest rules files. */
const MOST_BODY_BYTES = { events: 64 * 1024 * 1024, others: 16 * 1024 * 1024 };
/** These read hundreds of stored messages of up to 64 KiB each, many rules files, or the ids of many rows. */
const HEAVY_ROUTES = /^\/v1\/(failures|trace|staff|rules\/versions|users\/:\w+\/(account|timeline))/;
/** Each may keep one of PostgreSQL's cores busy for seconds, so they also take turns among themselves. */
const SCANNING_ROUTES = /^\/v1\/failures\/(preview|summary|errors)$/;
/** A heavy request has no other start beside it for this long. Several run together only if they are slow or stuck. */
const ALONE_FOR_MS = 250;
/** One token never has every turn. */
const HEAVY_AT_ONCE = { perToken: 3, inAll: 4 };

interface Lane {
  requests: number;
  bytes: number;
  mostBytes: number;
  heavy: LimitFunction;
}

/**
 * Bounds the requests that are being worked on, and refuses one over the limit at once: if it queued, it would only time
 * out. Events have a lane of their own, and so have each token's other requests, so that no reader turns a checkout away.
 */
export function limitRequests(v1: FastifyInstance): void {
  const newLane = (mostBytes: number): Lane => ({
    requests: 0,
    bytes: 0,
    mostBytes,
    heavy: pLimit(HEAVY_AT_ONCE.perToken),
  });
  const events = newLane(MOST_BODY_BYTES.events);
  const others = new Map<string, Lane>();
  const heavy = pLimit(HEAVY_AT_ONCE.inAll);
  const scans = pLimit(1);
  const starts = pLimit(1);
  const places = new WeakMap<FastifyRequest, Lane>();

  function enter(request: FastifyRequest, isEvent: boolean): Lane {
    const { principal } = request.caller;
    if (!others.has(principal)) others.set(principal, newLane(MOST_BODY_BYTES.others));
    const lane = isEvent ? events : (others.get(principal) as Lane);
    const bytes = bodyBytesOf(request);
    if (lane.requests >= MOST_REQUESTS || lane.bytes + bytes > lane.mostBytes)
      throw new ApiError("busy", "too many requests are in flight. Nothing was done: try again");
    lane.requests++;
    lane.bytes += bytes;
    places.set(request, lane);
    return lane;
  }

  function leave(request: FastifyRequest): void {
    const lane = places.get(request);
    if (!lane) return;
    places.delete(request);
    lane.requests--;
    lane.bytes -= bodyBytesOf(request);
  }

  async function startAlone(work: () => Promise<unknown>): Promise<unknown> {
    let answer: Promise<unknown> | undefined;
    await starts(() => {
      answer = work();
      return within(ALONE_FOR_MS, answer);
    });
    return answer;
  }

  v1.addHook("onRoute", (route) => {
    const { handler } = route;
    const [isEvent, isHeavy] = [route.config?.needs === "postEvents", HEAVY_ROUTES.test(route.url)];
    route.handler = async function (request, reply) {
      const lane = enter(request, isEvent);
      const handle = async (): Promise<unknown> => handler.call(this, request, reply);
      const handleIfWanted = async (): Promise<unknown> =>
        request.socket.destroyed ? void reply.hijack() : handle();
      const inTurn = (): Promise<unknown> => heavy(startAlone, handleIfWanted);
      try {
        if (!isHeavy) return await handle();
        return await lane.heavy(() => (SCANNING_ROUTES.test(route.url) ? scans(inTurn) : inTurn()));
      } finally {
        leave(request);
      }
    };
  });
  // A handler that returns its reply does not end until the client has read it.
  v1.addHook("onSend", (request, _reply, _payload, done) => {
    leave(request);
    done();
  });
}
