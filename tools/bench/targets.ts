import type { Figures, Samples } from "./measures/sample.js";
import { type Spread, spreadOf } from "./measures/statistics.js";
import type { OutboxPlace } from "./rig/services.js";
import type { ScenarioName } from "./scenarios.js";

export interface Target {
  measure: string;
  scenario: ScenarioName;
  figure: keyof Figures;
  /** The limit then applies to the ratio with the highest of these. */
  against?: ScenarioName[];
  /** Absent for a row that only informs. */
  limit?: ["at least" | "at most" | "under", number];
  /** Better than the limit. Falling short of it fails nothing. */
  aim?: number;
  /** The worst round counts, not the median. */
  everyRound?: boolean;
}

const rate = (
  measure: string,
  scenario: ScenarioName,
  times: number,
  ...against: ScenarioName[]
): Target => ({
  measure,
  scenario,
  figure: "perSecond",
  against,
  limit: ["at least", times],
});

const outbox = (place: OutboxPlace, where: string): Target[] => [
  rate(`an outbox ${where}, to ledger entries`, `outbox-${place}`, 5, "classic"),
  {
    measure: "the same when idle, median",
    scenario: `idle-${place}`,
    figure: "p50Ms",
    limit: ["at most", 40],
  },
];
const beside = (crowd: string, scenario: ScenarioName): Target[] => [
  {
    measure: `checkouts beside ${crowd}, p99`,
    scenario,
    figure: "p99Ms",
    against: ["checkout"],
    limit: ["at most", 3],
  },
  {
    measure: "the API's memory meanwhile",
    scenario,
    figure: "peakMb",
    limit: ["under", 512],
    everyRound: true,
  },
];
const worst = (measure: string, scenario: ScenarioName, underMs: number): Target => ({
  measure,
  scenario,
  figure: "worstMs",
  limit: ["under", underMs],
  everyRound: true,
});

const EVENT_TIMES = {
  earnMs: "an earn",
  spendMs: "a spend",
  captureMs: "a capture",
  refundMs: "a refund of a recent order",
} as const;

const longAccount = (kind: "" | "-dates", size: string): Target[] => [
  ...Object.entries(EVENT_TIMES).map(
    ([figure, event]): Target => ({
      measure: `${event}, at ${size} against 100, median`,
      scenario: `long-account${kind}`,
      figure: figure as keyof typeof EVENT_TIMES,
      against: [`short-account${kind}`],
      limit: ["under", 2],
    }),
  ),
  { measure: `a refund of the oldest order, at ${size}`, scenario: `old-refund${kind}`, figure: "refundMs" },
  { measure: "the consumer's memory meanwhile", scenario: `old-refund${kind}`, figure: "peakMb" },
  { measure: "the longest wait of others meanwhile", scenario: `old-refund${kind}`, figure: "worstMs" },
];

const TIMERS = "250 timers due each second";

export const TARGETS: Target[] = [
  { ...rate("draining `ADD`s, 100,000 users", "add", 16, "classic"), aim: 20 },
  rate("the same, against the best other baseline", "add", 3, "lean", "bullmq"),
  { measure: "the broker alone: parse and ack", scenario: "broker", figure: "perSecond" },
  rate("one hot user", "hot", 30, "classic-hot"),
  { ...rate("a realistic mix", "mix", 9, "classic"), aim: 12 },
  {
    ...rate(
      "the mix, for 5,000 users with 200 entries over a year, against a new ledger",
      "mix-aged",
      0.7,
      "mix-new",
    ),
    aim: 0.9,
  },
  {
    measure: "disk for a charge with caps, pending points and two expiry dates, all tables and indexes",
    scenario: "disk",
    figure: "bytesPerEntry",
    limit: ["at most", 750],
    aim: 500,
  },
  ...longAccount("", "100,000 entries"),
  ...longAccount("-dates", "100,000 expiry dates"),
  {
    measure: "`points erase` of 100,000 entries",
    scenario: "erase",
    figure: "seconds",
    limit: ["under", 10],
  },
  { measure: "the longest wait of others meanwhile", scenario: "erase", figure: "worstMs" },
  rate("four consumers on one queue, 10,000 users", "four-consumers", 0.8, "one-consumer"),
  rate("checkouts over HTTP, 64 clients", "checkout", 2, "classic-checkout"),
  ...beside("previews of two million rows", "beside-previews"),
  ...beside("200 traces at once", "beside-traces"),
  ...beside("1,000 clients that read or write slowly", "beside-slow-clients"),
  rate("balance reads over HTTP, 64 clients", "balance", 1, "checkout"),
  rate("checkouts under a JWT", "checkout-jwt", 2, "classic-checkout"),
  rate("balance reads under a JWT", "balance-jwt", 1, "checkout"),
  {
    measure: "`send` to commit at 500 events/s, p99",
    scenario: "latency",
    figure: "p99Ms",
    against: ["classic-latency"],
    limit: ["at most", 1],
  },
  rate("`producer.send`, 1,000 in flight", "send", 0.7, "amqplib-send"),
  rate("the retry job on 100,000 due rows", "retry", 3, "classic"),
  {
    measure: "its peak memory, against 25,000 rows",
    scenario: "retry",
    figure: "peakMb",
    against: ["retry-quarter"],
    limit: ["at most", 1.25],
  },
  ...outbox("mysql", "in a service's MySQL"),
  ...outbox("postgres", "in a service's PostgreSQL"),
  ...outbox("ledger", "in the ledger's database"),
  rate("the same outbox with far more rows, after its first minute", "outbox-sustained", 5, "classic"),
  {
    measure: "receipts for a million copies",
    scenario: "receipts",
    figure: "perSecond",
    limit: ["at least", 25_000],
  },
  { measure: "sending a million lost events again", scenario: "recovery", figure: "perSecond" },
  {
    measure: "the retry job's memory meanwhile",
    scenario: "recovery",
    figure: "peakMb",
    limit: ["under", 250],
  },
  rate("a ledger of 5 million entries against 500,000", "large-ledger", 0.7, "small-ledger"),
  worst("`points report` for a month of a ten-million-entry ledger", "report", 3_000),
  worst("the same, before the scheduler has closed any day", "report-open", 15_000),
  {
    measure: "`points export` of ten million entries, as CSV",
    scenario: "export",
    figure: "perSecond",
    limit: ["at least", 100_000],
  },
  { measure: "the same, peak memory", scenario: "export", figure: "peakMb", limit: ["under", 300] },
  { measure: "one day of them", scenario: "export", figure: "worstMs" },
  worst("a month of staff's changes in a ten-million-entry ledger, the slowest page", "staff", 1_000),
  worst("`points rules simulate` over a million events", "simulate", 60_000),
  worst("the same, with a new budget", "simulate-budget", 60_000),
  { measure: "the same, peak memory", scenario: "simulate-budget", figure: "peakMb", limit: ["under", 300] },
  worst("`points rules correct` of a million earns", "correct", 300_000),
  { measure: "the same, peak memory", scenario: "correct", figure: "peakMb", limit: ["under", 300] },
  {
    measure: "a statement's page for a user with 500,000 entries, against 1,200, median",
    scenario: "statement",
    figure: "p50Ms",
    against: ["statement-short"],
    limit: ["at most", 2],
  },
  rate("draining `ADD`s with the change feed on, against off", "feed", 0.9, "add"),
  { measure: "publishing the change feed's backlog", scenario: "feed-backlog", figure: "perSecond" },
  { measure: "expiry notices for two million users", scenario: "notices", figure: "perSecond" },
  {
    measure: "the scheduler's memory meanwhile",
    scenario: "notices",
    figure: "peakMb",
    limit: ["under", 250],
  },
  {
    measure: "a consumer facing a backlog of a million",
    scenario: "backlog",
    figure: "peakMb",
    limit: ["under", 250],
  },
  { measure: `${TIMERS}: lateness, p99`, scenario: "timers", figure: "p99Ms", limit: ["under", 100] },
  {
    measure: `${TIMERS}: early`,
    scenario: "timers",
    figure: "early",
    limit: ["at most", 0],
    everyRound: true,
  },
  worst("the latest timer, while 200,000 delayed events drain", "timers-amid-events", 1_000),
  worst(
    "the longest wait of others, while one account's 250,000 expiry dates pass",
    "expiry-one-account",
    2_000,
  ),
  worst("the same, while 1,000 accounts' 365 dates each pass", "expiry-many-accounts", 2_000),
  {
    measure: "a consumer facing 70 messages of 10 MB, with writes blocked",
    scenario: "large-messages",
    figure: "peakMb",
    limit: ["under", 512],
  },
  {
    measure: "the same, on the Redis list",
    scenario: "large-entries",
    figure: "peakMb",
    limit: ["under", 512],
  },
  { measure: "an `ADD` entry, table and indexes", scenario: "add", figure: "bytesPerEntry" },
];

export interface Verdict extends Target {
  own: Spread;
  rival?: Spread & { scenario: ScenarioName; ratio: number };
  /** Absent if there is no limit, or if what it compares against was not run. */
  met?: boolean;
}

export function figureOf(samples: Samples, scenario: string, figure: keyof Figures): Spread | undefined {
  const values = samples[scenario]?.flatMap((sample) => sample[figure] ?? []);
  return values?.length ? spreadOf(values) : undefined;
}

export function judge(samples: Samples): Verdict[] {
  return TARGETS.flatMap((target): Verdict[] => {
    const { scenario, figure, against = [], limit, everyRound } = target;
    const own = figureOf(samples, scenario, figure);
    if (!samples[scenario]) return [];
    if (!own) throw new Error(`${scenario} gave no ${figure}`);
    const rivals = against.flatMap((name) => {
      const spread = figureOf(samples, name, figure);
      return spread ? { ...spread, scenario: name, ratio: own.median / spread.median } : [];
    });
    if (!limit || rivals.length < against.length) return [{ ...target, own }];
    const [rival] = rivals.sort((a, b) => b.median - a.median);
    const value = rival?.ratio ?? (everyRound ? own.max : own.median);
    const [relation, bound] = limit;
    const met = { "at least": value >= bound, "at most": value <= bound, under: value < bound }[relation];
    return [{ ...target, own, rival, met }];
  });
}
