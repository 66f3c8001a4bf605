import type { Tunings } from "./baselines/tuning.js";
import { mixOfAge } from "./measures/aged-mix.js";
import { againstBroker } from "./measures/broker.js";
import { correction } from "./measures/correction.js";
import { diskPerCharge } from "./measures/disk.js";
import { type Drain, drain } from "./measures/drain.js";
import { erasure } from "./measures/erasure.js";
import { checkFed, FEEDING_PRODUCT, publishFeed } from "./measures/feed.js";
import { balanceReads, checkouts } from "./measures/http.js";
import { largeMessages } from "./measures/large-messages.js";
import { EVENTS_PER_SECOND, latency } from "./measures/latency.js";
import { eventTimes, VISITS } from "./measures/long-account.js";
import { massExpiry } from "./measures/mass-expiry.js";
import { oldRefund } from "./measures/old-refund.js";
import { drainOutbox, IDLE_PER_SECOND, outboxLatency } from "./measures/outbox.js";
import { receipts } from "./measures/receipts.js";
import { entryExport, monthlyReport } from "./measures/report.js";
import { resend } from "./measures/retry.js";
import type { Sample } from "./measures/sample.js";
import { simulation } from "./measures/simulation.js";
import { staffList } from "./measures/staff.js";
import { statement } from "./measures/statement.js";
import { TIMERS_PER_SECOND, timerLateness, timersAmidDelayedEvents } from "./measures/timers.js";
import { baseline, type Contender, PRODUCT } from "./rig/contenders.js";
import { type Crowd, previews, slowClients, traces } from "./rig/crowds.js";
import { classicApi, PRODUCT_API, SIGNED_ON_API } from "./rig/http.js";
import type { Rig } from "./rig/rig.js";
import type { OutboxPlace } from "./rig/services.js";
import { hotUserAdds, spreadAdds } from "./workloads/adds.js";
import type { Fleet } from "./workloads/fleet.js";
import { MIX_RULES, mix } from "./workloads/mix.js";

/** In the order in which they run, each near what it is compared with. */
export const SCENARIO_NAMES = [
  "outbox-mysql",
  "outbox-postgres",
  "outbox-ledger",
  "mix",
  "classic",
  "add",
  "feed",
  "lean",
  "bullmq",
  "retry",
  "retry-quarter",
  "outbox-sustained",
  "broker",
  "mix-aged",
  "mix-new",
  "disk",
  "long-account",
  "short-account",
  "old-refund",
  "long-account-dates",
  "short-account-dates",
  "old-refund-dates",
  "erase",
  "hot",
  "classic-hot",
  "one-consumer",
  "four-consumers",
  "checkout",
  "classic-checkout",
  "beside-previews",
  "beside-traces",
  "beside-slow-clients",
  "balance",
  "checkout-jwt",
  "balance-jwt",
  "latency",
  "classic-latency",
  "send",
  "amqplib-send",
  "idle-mysql",
  "idle-postgres",
  "idle-ledger",
  "receipts",
  "recovery",
  "small-ledger",
  "large-ledger",
  "report",
  "report-open",
  "export",
  "staff",
  "statement",
  "statement-short",
  "feed-backlog",
  "notices",
  "simulate",
  "simulate-budget",
  "correct",
  "timers",
  "timers-amid-events",
  "expiry-one-account",
  "expiry-many-accounts",
  "backlog",
  "large-messages",
  "large-entries",
] as const;

export type ScenarioName = (typeof SCENARIO_NAMES)[number];

/** Only their peak memory or size matters, and it varies little; or their data takes minutes to build. */
export const MEASURED_ONCE: ScenarioName[] = [
  "disk",
  "beside-previews",
  "outbox-sustained",
  "notices",
  "report",
  "report-open",
  "export",
  "staff",
  "simulate",
  "simulate-budget",
  "correct",
  "retry-quarter",
  "recovery",
  "backlog",
  "large-messages",
  "large-entries",
];

/** Each count keeps its contender busy for eight seconds or so on two cores. */
const PRODUCT_EVENTS = 200_000;
/** Each of four consumers compiles its own code, which a shorter run would mostly measure. */
const SHARED_EVENTS = 500_000;
const PACED_SECONDS = 10;
/** In ten seconds, one stall of the machine would set the p99. */
const LATENCY_SECONDS = 30;
/** The default `RECEIPT_WAIT`. From then on, the retry job also looks up what it has sent. */
const RECEIPTS_BEGIN_MS = 60_000;

export function scenarios(
  scale: number,
  tuning: Tunings,
): Record<ScenarioName, (rig: Rig) => Promise<Sample>> {
  const scaled = (count: number) => Math.ceil(count * scale);
  const population = { users: scaled(100_000), entriesEach: 1 };
  const fewUsers = { ...population, users: scaled(10_000) };
  const classic = baseline("classic", tuning.classic);
  const draining =
    (contender: Contender, count: number, changes: Partial<Drain> = {}) =>
    (rig: Rig) =>
      drain(rig, { contender, population, workload: spreadAdds, count: scaled(count), ...changes });
  const product = (changes?: Partial<Drain>) => draining(PRODUCT, PRODUCT_EVENTS, changes);
  const paced = (contender: Contender) => (rig: Rig) =>
    latency(rig, contender, population, scaled(LATENCY_SECONDS * EVENTS_PER_SECOND));
  const checkoutsBeside = (crowd?: Crowd) => (rig: Rig) =>
    checkouts(rig, PRODUCT_API, population, scaled(60_000), crowd);
  const outbox = (place: OutboxPlace) => (rig: Rig) => drainOutbox(rig, place, population, scaled(100_000));
  const idleOutbox = (place: OutboxPlace) => (rig: Rig) =>
    outboxLatency(rig, place, population, scaled(PACED_SECONDS * IDLE_PER_SECOND));
  // A million entries take up to two minutes to build.
  const mixOf = (age: "aged" | "new") => (rig: Rig) => mixOfAge(rig, age, scaled(5_000), scaled(80_000));
  // At any scale it must have points enough for all the visits.
  const long = (kind: Fleet["kind"]): Fleet => ({
    kind,
    accounts: 1,
    entriesEach: Math.max(scaled(100_000), 1_000),
  });
  const short = (kind: Fleet["kind"]): Fleet => ({ kind, accounts: VISITS, entriesEach: 100 });

  return {
    add: product(),
    classic: draining(classic, 14_000),
    lean: draining(baseline("lean", tuning.lean), 48_000),
    bullmq: draining(baseline("bullmq", tuning.bullmq), 32_000),
    broker: (rig) => againstBroker(rig, "broker", scaled(400_000)),
    mix: draining(PRODUCT, 120_000, {
      workload: mix,
      population: { ...population, overduePoints: true, rulesFile: MIX_RULES },
    }),
    "mix-aged": mixOf("aged"),
    "mix-new": mixOf("new"),
    disk: (rig) => diskPerCharge(rig, population.users),
    "long-account": (rig) => eventTimes(rig, long("ordinary")),
    "short-account": (rig) => eventTimes(rig, short("ordinary")),
    "old-refund": (rig) => oldRefund(rig, long("ordinary")),
    "long-account-dates": (rig) => eventTimes(rig, long("dates")),
    "short-account-dates": (rig) => eventTimes(rig, short("dates")),
    "old-refund-dates": (rig) => oldRefund(rig, long("dates")),
    erase: (rig) => erasure(rig, long("ordinary")),
    hot: product({ workload: hotUserAdds }),
    "classic-hot": draining(baseline("classic", tuning["classic-hot"]), 7_000, { workload: hotUserAdds }),
    "one-consumer": draining(PRODUCT, SHARED_EVENTS, { population: fewUsers }),
    "four-consumers": draining(PRODUCT, SHARED_EVENTS, { population: fewUsers, workers: 4 }),
    checkout: checkoutsBeside(),
    "classic-checkout": (rig) =>
      checkouts(rig, classicApi(tuning["classic-checkout"]), population, scaled(16_000)),
    "beside-previews": checkoutsBeside(previews(scaled(2_000_000))),
    "beside-traces": checkoutsBeside(traces(200)),
    "beside-slow-clients": checkoutsBeside(slowClients(1_000)),
    balance: (rig) => balanceReads(rig, PRODUCT_API, population, scaled(80_000)),
    "checkout-jwt": (rig) => checkouts(rig, SIGNED_ON_API, population, scaled(60_000)),
    "balance-jwt": (rig) => balanceReads(rig, SIGNED_ON_API, population, scaled(80_000)),
    latency: paced(PRODUCT),
    "classic-latency": paced(classic),
    send: (rig) => againstBroker(rig, "producer-send", scaled(PRODUCT_EVENTS)),
    "amqplib-send": (rig) => againstBroker(rig, "amqplib-send", scaled(PRODUCT_EVENTS)),
    retry: (rig) => resend(rig, scaled(100_000)),
    "retry-quarter": (rig) => resend(rig, scaled(25_000)),
    "outbox-mysql": outbox("mysql"),
    "outbox-postgres": outbox("postgres"),
    "outbox-ledger": outbox("ledger"),
    "outbox-sustained": (rig) =>
      drainOutbox(rig, "ledger", population, scaled(1_200_000), scale * RECEIPTS_BEGIN_MS),
    "idle-mysql": idleOutbox("mysql"),
    "idle-postgres": idleOutbox("postgres"),
    "idle-ledger": idleOutbox("ledger"),
    receipts: (rig) => receipts(rig, scaled(1_000_000), "applied"),
    recovery: (rig) => receipts(rig, scaled(1_000_000), "lost"),
    "small-ledger": product({ population: { ...population, entriesEach: 5 } }),
    "large-ledger": product({ population: { ...population, entriesEach: 50 } }),
    report: (rig) => monthlyReport(rig, scaled(10_000_000), "closed"),
    "report-open": (rig) => monthlyReport(rig, scaled(10_000_000), "open"),
    export: (rig) => entryExport(rig, scaled(10_000_000)),
    staff: (rig) => staffList(rig, scaled(10_000_000)),
    statement: (rig) => statement(rig, scaled(500_000)),
    "statement-short": (rig) => statement(rig, 1_200),
    feed: draining(FEEDING_PRODUCT, PRODUCT_EVENTS, { check: checkFed }),
    "feed-backlog": (rig) => publishFeed(rig, scaled(100_000), "entries"),
    notices: (rig) => publishFeed(rig, scaled(2_000_000), "notices"),
    simulate: (rig) => simulation(rig, scaled(1_000_000), "caps"),
    "simulate-budget": (rig) => simulation(rig, scaled(1_000_000), "budget"),
    correct: (rig) => correction(rig, scaled(1_000_000)),
    timers: (rig) => timerLateness(rig, scaled(PACED_SECONDS * TIMERS_PER_SECOND)),
    "timers-amid-events": (rig) => timersAmidDelayedEvents(rig, population, scaled(PRODUCT_EVENTS)),
    "expiry-one-account": (rig) => massExpiry(rig, 1, scaled(250_000)),
    "expiry-many-accounts": (rig) => massExpiry(rig, scaled(1_000), 365),
    backlog: draining(PRODUCT, 1_000_000),
    "large-messages": (rig) => largeMessages(rig, "queue", scaled(70)),
    "large-entries": (rig) => largeMessages(rig, "list", scaled(70)),
  };
}
