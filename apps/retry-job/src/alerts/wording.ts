import { TROUBLES } from "@points-ledger/health";
import type { Reason, Recovered, Stake } from "@points-ledger/retry";
import { describePoints } from "@points-ledger/words";
import type { Digest, TroubleNews } from "./channel.js";
import { clip, type Neutralise, oneLine, shellWord } from "./user-text.js";

/** Every sentence of an alert. `text.ts` and `html.ts` only lay these out. */
export interface Wording {
  subject: string;
  headline: string;
  /** Paragraphs under the headline: what is at stake, and each trouble. */
  lead: string[];
  /** It only says that troubles are over. */
  isGoodNews: boolean;
  reasons: ReasonWording[];
  moreReasons?: string;
  samplesHeading: string;
  samples: { name: string; reason: string; error: string }[];
  link?: { label: string; url: string };
}

export interface ReasonWording {
  name: string;
  stake: string;
  meaning?: string;
  commands: { label: string; line: string }[];
}

/** How much of a digest to tell. The totals are always told. */
export interface Detail {
  reasons: number;
  samples: number;
  /** Whether a reason comes with its meaning and the command that lists it. */
  explained: boolean;
}

/** Other programs write `reason` too, so even a mail needs a bound on how many it shows. */
export const FULL_DETAIL: Detail = { reasons: 20, samples: 20, explained: true };
/** Enough to name the field or the fault; the row keeps the whole error. */
export const MAX_ERROR_CHARACTERS = 300;
/** The longest valid reqId, so that a real one can always be copied. */
const MAX_REQ_ID_CHARACTERS = 200;
const MAX_NAME_CHARACTERS = 60;
/** Leaves room for one whole command in the smallest chat message. */
const MAX_ARGUMENT_BYTES = 400;

const MEANINGS = new Map(
  Object.entries({
    invalid:
      "The message, the rules or a setting must change, as the error says. Then replay it, or edit it.",
    lost: "It was sent, but never reached the ledger. These are sent again by themselves.",
    conflict: "Its reqId or business key was already used for a different event.",
    refused: "The ledger can never apply it: a refund above the original, say, or a late cancel.",
    waiting: "A debit still lacks the points, or a refund's original never arrived.",
    failed: "The event broke its database transaction.",
    broker_unreachable: "RabbitMQ could not be reached. These restart by themselves when it is back.",
    broker_blocked: "RabbitMQ blocked publishers: look for a memory or disk alarm.",
    unroutable: "No queue took the message: check the exchange and its binding.",
    nacked: "RabbitMQ declined the message: the queue may be full or unavailable.",
    confirm_timeout: "RabbitMQ did not confirm in time. It may have arrived; a replay cannot double it.",
  } satisfies Record<Reason, string>),
);
const UNKNOWN_MEANING = "Not a standard reason: another program may have written it. See the rows' errors.";

export function wordDigest(digest: Digest, detail = FULL_DETAIL, neutralise = oneLine): Wording {
  const { failures, recovered, troubles = [], consoleUrl, timeZone = "UTC" } = digest;
  const news: string[] = [];
  const lead: string[] = [];
  if (failures.rows > 0) {
    news.push(`${count(failures.rows, "event")} ran out of retries`);
    lead.push(totals(failures, timeZone));
  }
  if (recovered) {
    news.push(
      `${count(recovered.events, "event")} went missing and ${recovered.events === 1 ? "was" : "were"} sent again`,
    );
    lead.push(...wordRecovered(recovered, detail, neutralise));
  }
  news.push(...new Set(troubles.map(({ kind, over }) => TROUBLES[kind][over ? "over" : "title"])));
  lead.push(
    ...troubles.slice(0, detail.reasons).map((trouble) => wordTrouble(trouble, timeZone, detail, neutralise)),
  );
  const isGoodNews = troubles.length > 0 && troubles.every(({ over }) => over);
  const headline = `${isGoodNews ? "Resolved: " : ""}${news.join("; ")}`;
  const samples = digest.samples.slice(0, detail.samples).map(({ id, reqId, reason, lastError }) => ({
    name: reqId === null ? `row ${id} (no reqId)` : neutralise(clip(reqId, MAX_REQ_ID_CHARACTERS)),
    reason: reasonName(reason, neutralise),
    error: neutralise(clip(lastError, MAX_ERROR_CHARACTERS)),
  }));

  return {
    subject: `[points] ${headline}`,
    headline,
    lead,
    isGoodNews,
    reasons: failures.reasons.slice(0, detail.reasons).map((group) => wordReason(group, detail, neutralise)),
    moreReasons: moreReasons(failures.reasons.slice(detail.reasons)),
    samplesHeading:
      samples.length < failures.rows ? `${samples.length} of the ${count(failures.rows, "event")}` : "Events",
    samples,
    link: consoleUrl
      ? {
          label: "Open the console",
          url: `${consoleUrl.replace(/\/+$/, "")}/#/${failures.rows > 0 ? "failures" : ""}`,
        }
      : undefined,
  };
}

function wordRecovered({ events, reqIds }: Recovered, detail: Detail, neutralise: Neutralise): string[] {
  const what = `${count(events, "event")} had been confirmed by the broker, but never reached the ledger.`;
  const advice =
    " There is nothing to replay. Look for a queue that was purged or deleted, or has a TTL or a length cap: " +
    "events that services published by themselves were in it too, and have no copies.";
  const named = reqIds
    .slice(0, detail.samples)
    .map((reqId) => neutralise(clip(reqId, MAX_REQ_ID_CHARACTERS)));
  const list = `${named.length < events ? "Among those sent again" : "Sent again"}: ${named.join(", ")}`;
  return [detail.explained ? what + advice : what, ...(named.length > 0 ? [list] : [])];
}

function wordTrouble(
  trouble: TroubleNews,
  zone: string,
  { explained }: Detail,
  neutralise: Neutralise,
): string {
  const { kind, subject, over, since, detail } = trouble;
  const words = TROUBLES[kind];
  const quoted = (text: string): string => neutralise(clip(text, MAX_ERROR_CHARACTERS));
  const which = subject === undefined ? "" : ` (${quoted(subject)})`;
  if (over) return `${words.over}${which}. The trouble that began at ${timeIn(zone, since)} is over.`;
  const evidence = detail === undefined ? "" : `: ${quoted(detail)}`;
  return `${words.title}${which}, since ${timeIn(zone, since)}${evidence}.${explained ? ` ${words.advice}` : ""}`;
}

function wordReason(
  group: Stake & { reason: string },
  detail: Detail,
  neutralise: Neutralise,
): ReasonWording {
  const argument = shellWord(group.reason, neutralise);
  // A clipped argument would select other rows, so one that is too long is left for the reader to fill in.
  const fits = Buffer.byteLength(argument) <= MAX_ARGUMENT_BYTES;
  const look = { label: "Look", line: `points failures list${fits ? ` --reason ${argument}` : ""}` };
  const replay = { label: "Replay", line: `points failures replay --reason ${fits ? argument : "REASON"}` };
  const stake = [count(group.rows, "event"), count(group.users, "user"), describePoints(group)];
  if (group.amount !== "0") stake.push(`amount ${amount(group)}`);
  return {
    name: reasonName(group.reason, neutralise),
    stake: stake.join(", "),
    meaning: detail.explained ? (MEANINGS.get(group.reason) ?? UNKNOWN_MEANING) : undefined,
    commands: detail.explained ? [look, replay] : [replay],
  };
}

function totals(stake: Stake, zone: string): string {
  const money =
    stake.amount === "0" ? "" : `, plus an amount of ${amount(stake)} not yet priced by the rules`;
  const age = stake.oldest === null ? "" : ` The oldest dates from ${timeIn(zone, stake.oldest)}.`;
  return `${count(stake.users, "user")} affected, ${describePoints(stake)}${money}.${age}`;
}

function moreReasons(groups: Stake[]): string | undefined {
  if (groups.length === 0) return undefined;
  const rows = groups.reduce((sum, group) => sum + group.rows, 0);
  return `And ${count(rows, "event")} for ${count(groups.length, "other reason")}: points failures list`;
}

function reasonName(reason: string, neutralise: Neutralise): string {
  return neutralise(clip(reason, MAX_NAME_CHARACTERS)).trim() || "(no reason)";
}

/** The sum comes from messages that may be invalid, so it can be of any length. */
function amount(stake: Stake): string {
  return clip(stake.amount, MAX_NAME_CHARACTERS);
}

function count(n: number, noun: string): string {
  return `${n.toLocaleString("en-US")} ${noun}${n === 1 ? "" : "s"}`;
}

function timeIn(timeZone: string, time: number | string): string {
  const date = new Date(time);
  // PostgreSQL holds times that JavaScript cannot, and one odd row must not silence every alert.
  if (Number.isNaN(date.getTime())) return "an unknown time";
  // Swedish happens to write dates as ISO 8601 does.
  return `${date.toLocaleString("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" })} ${timeZone}`;
}
