import type { FaultProxy } from "@points-ledger/test-kit/servers";
import { EXCHANGE } from "../rig/settings.js";
import type { Fault, FaultContext } from "./fault.js";
import { outage } from "./outage.js";

type ServerName = keyof FaultContext["links"];

/** basic.publish: class 60, method 40, and two reserved bytes. */
const PUBLISH = Buffer.of(0, 60, 0, 40, 0, 0);
const RESEND_HEADER = "x-retry-message-id";
/** The NUL that ends the statement is included, or the pattern would match READ COMMITTED too. */
const COMMIT = "COMMIT\0";
/** `CONFIRM_TIMEOUT` is 5 s. */
const LATE_CONFIRM_MS = 6_000;

export function everyLink({ links }: FaultContext, server: ServerName): FaultProxy[] {
  return Object.values(links[server]).flat();
}

function breakLinks(
  context: FaultContext,
  server: ServerName,
  how: "cut" | "freeze",
  ms: number,
): Promise<string> {
  const links = everyLink(context, server);
  const all = (action: "cut" | "freeze" | "restore") => (): void => {
    for (const link of links) link[action]();
  };
  return outage(context, server, ms, { begin: all(how), end: all("restore") });
}

export function cut(server: ServerName): Fault {
  return {
    seconds: 7,
    inflict: (context) => breakLinks(context, server, "cut", context.random.between(500, 4_000)),
  };
}

export function halfOpen(server: ServerName): Fault {
  return {
    seconds: 13,
    inflict: (context) => breakLinks(context, server, "freeze", context.random.between(2_000, 8_000)),
  };
}

/** Watches the proxy of every node, since the sender may use any. Only the first to see the pattern acts on it. */
function dropOneReply(links: FaultProxy[], match: (chunk: Buffer) => boolean): Promise<void> {
  let sprung = false;
  function first(chunk: Buffer): boolean {
    if (sprung) return false;
    sprung = match(chunk);
    return sprung;
  }
  return Promise.race(links.map((link) => link.dropReplyAfter(first)));
}

export const loseConfirm: Fault = {
  seconds: 3,
  async inflict({ links, wait }) {
    for (const resend of [false, true]) {
      const match = (chunk: Buffer) =>
        chunk.includes(PUBLISH) && chunk.includes(EXCHANGE) && chunk.includes(RESEND_HEADER) === resend;
      await wait.for("a publish", dropOneReply(links.rabbit.senders, match));
    }
    return "a first send's, then a resend's";
  },
};

/** The broker takes every publish, and confirms it only after its sender has given up. So each is sent again. */
export const slowBroker: Fault = {
  seconds: 10,
  async inflict({ links, services: { amqp }, wait, random, flow, lastOutage }) {
    const before = amqp.answers.stored;
    const began = Date.now();
    try {
      flow.inOutage = true;
      for (const link of links.rabbit.senders)
        link.delayRepliesAfter((chunk) => chunk.includes(PUBLISH), LATE_CONFIRM_MS);
      await wait.until("a confirm to time out", () => amqp.answers.stored > before);
      await wait.pause(random.between(500, 2_000));
    } finally {
      for (const link of links.rabbit.senders) link.restore();
      flow.inOutage = false;
      lastOutage.set("rabbit", Date.now());
    }
    return `${amqp.answers.stored - before} sends stored in ${((Date.now() - began) / 1000).toFixed(1)} s`;
  },
};

export const loseCommitReply: Fault = {
  seconds: 2,
  async inflict({ links, wait }) {
    for (const hosts of Object.values(links.postgres))
      await wait.for(
        "a COMMIT",
        dropOneReply(hosts, (chunk) => chunk.includes(COMMIT)),
      );
    return "a producer's, a consumer's, a job's and an API's";
  },
};
