import type { Expectation } from "../checker/expectation.js";
import { Random } from "../random.js";
import type { Rig } from "../rig/rig.js";
import type { Lane } from "../rig/service.js";
import { nextStory } from "./mix.js";
import { applied, type Message, type Scene, type Story } from "./story.js";

const TICK_MS = 20;
/** While the producers owe this many answers, no story begins: a slow machine takes longer, in bounded memory. */
const MOST_UNANSWERED = 20_000;
/** At a lower rate a fault would wait long for a send to disturb. So a small drill sends more than it was asked to. */
export const LEAST_PER_SECOND = 100;
/** Between outages. More would only stand in line, until the Redis list's claims ran out and came again. */
const MOST_STANDING = 2_000;
const TRACE_EVERY_MS = 200;
/** After a stall, the traffic catches up on at most this much time, so that it does not come in one burst. */
const LONGEST_TICK_MS = 500;

export type Way = Lane | "http";

/** Keeps stories flowing to the producers, and remembers what must come of them. */
export class Traffic {
  readonly expected: Expectation[] = [];
  /** Every copy counts; a send that is tried again, or rolled back, does not. */
  sent = 0;
  perSecond = 0;
  private readonly random: Random;
  private readonly ticking = setInterval(() => this.tick(), TICK_MS);
  private held: { due: number; send(): void }[] = [];
  /** Stories that wait for answers before they go on. */
  private unfinished = 0;
  /** Credits that go along with the traffic, and how much had been sent before each. */
  private readonly tracers = new Map<string, number>();
  private tracedAt = 0;
  /** How much had been sent before the latest tracer that has come out of the feed. */
  private through = 0;
  private changesRead = 0;
  private stories = 0;
  private probes = 0;
  private allowance = 0;
  private lastTick = Date.now();

  constructor(
    private readonly rig: Rig,
    private readonly seed: number,
    private readonly mostBacklog: number,
  ) {
    this.random = new Random(seed, "traffic");
  }

  /** The sends that have no answer yet. At 0, every event made so far has been promised or rolled back. */
  get unanswered(): number {
    const senders = [this.rig.foreignService, this.rig.clients, ...Object.values(this.rig.services)];
    return senders.reduce((sum, sender) => sum + sender.unanswered, this.held.length + this.unfinished);
  }

  /** Sends one credit now. Resolves with its reqId, unless it had to go round by `retry_message`. */
  async probe(way: Way, fields: object = {}): Promise<string | undefined> {
    const reqId = `probe${this.probes++}`;
    const event = { reqId, type: "ADD", userId: reqId, point: 1, ...fields };
    this.expected.push(applied(event, 1));
    this.sent++;
    const answer = await (way === "http" ? this.rig.clients.post(event) : this.rig.services[way].send(event));
    return answer === "stored" ? undefined : reqId;
  }

  /** Sends one story now, outside the seed's own. Resolves once it has been answered. */
  tell(story: (scene: Scene) => Story): Promise<void> {
    const id = `extra${this.probes++}`;
    const { openPeriod } = this.rig.flow;
    const random = new Random(this.seed, id);
    const {
      messages,
      afterwards = [],
      expect,
    } = story({ number: 0, id, userId: id, now: Date.now(), openPeriod, random });
    this.expected.push(...expect);
    return this.sendInTurn([messages, ...afterwards], random);
  }

  stop(): void {
    clearInterval(this.ticking);
  }

  /** About how many events are on their way, from the producers to the feed's listener. */
  private backlog(now: number): number {
    if (this.perSecond > 0 && now - this.tracedAt >= TRACE_EVERY_MS) {
      this.tracedAt = now;
      this.tracers.set(`probe${this.probes}`, this.sent);
      void this.probe("amqp");
    }
    const { changes } = this.rig.foreignService;
    for (const { reqId } of changes.slice(this.changesRead))
      this.through = Math.max(this.through, this.tracers.get(reqId ?? "") ?? 0);
    this.changesRead = changes.length;
    return this.sent - this.through;
  }

  private tick(): void {
    const now = Date.now();
    const elapsedMs = Math.min(now - this.lastTick, LONGEST_TICK_MS);
    this.lastTick = now;
    const most = this.rig.flow.inOutage ? this.mostBacklog : Math.min(this.mostBacklog, MOST_STANDING);
    // A machine that cannot keep up would otherwise fall further behind with every fault.
    const rate = this.backlog(now) < most ? this.perSecond : Math.min(this.perSecond, LEAST_PER_SECOND);
    if (this.unanswered < MOST_UNANSWERED) this.allowance += (rate * elapsedMs) / 1000;
    while (this.allowance >= 1) {
      const { messages, afterwards, expect } = nextStory(
        this.stories++,
        this.random,
        this.rig.flow.openPeriod,
      );
      this.expected.push(...expect);
      this.allowance -= messages.length + (afterwards?.flat().length ?? 0);
      if (afterwards) void this.sendInTurn([messages, ...afterwards], this.random);
      else
        for (const message of messages)
          this.held.push({ due: now + (message.afterMs ?? 0), send: this.route(message, this.random) });
    }
    for (const { due, send } of this.held) if (due <= now) send();
    this.held = this.held.filter(({ due }) => due > now);
  }

  private async sendInTurn(groups: Message[][], random: Random): Promise<void> {
    // The ways are drawn at once, so that the seed repeats them whenever the answers come.
    const routed = groups.map((group) => group.map((one) => ({ ...one, send: this.route(one, random) })));
    this.unfinished++;
    for (const group of routed)
      await Promise.all(
        group.map(
          ({ afterMs = 0, send }) =>
            new Promise((answered) =>
              this.held.push({ due: Date.now() + afterMs, send: () => answered(send()) }),
            ),
        ),
      );
    this.unfinished--;
  }

  /**
   * Each message takes a transport at random, which is one more way for the parts of a story to overtake each other.
   */
  private route(message: Message, random: Random): () => Promise<unknown> {
    const { services, foreignService, clients } = this.rig;
    const transport = random.percent(70) ? "amqp" : "redis";
    const outbox = random.percent(50) ? "transaction" : "mysql";
    if (message.kind === "rolled-back") return () => services[outbox].send(message.event, true);
    this.sent++;
    if (message.kind === "raw") return () => foreignService.send(message, transport);
    if (message.kind === "post") return () => clients.post(message.event);
    const service = services[random.percent(8) ? outbox : transport];
    return () => service.send(message.event);
  }
}
