import type { Loss, ReceivedMail } from "./evidence.js";
import type { Failure, Tables } from "./tables.js";
import type { Problem } from "./verdict.js";

const COUNT_BY_REASON = /^(\w+): ([\d,]+) events?,/gm;
const COUNT_MISSING = /([\d,]+) events? went missing/;
const NAMED = /(?:Among those sent|Sent) again: (.*)/;

/**
 * A digest names at most 20 events, so the mails are held to their counts by reason. A digest may come twice,
 * which could hide one that never came: each row must therefore also be marked as reported.
 */
export function checkDigests(failures: Failure[], mails: ReceivedMail[]): Problem[] {
  const exhausted = failures.filter((row) => row.exhausted);
  const untold = new Map<string | null | undefined, number>();
  for (const { reason } of exhausted) untold.set(reason, (untold.get(reason) ?? 0) + 1);
  for (const [, reason, count = ""] of mails
    .map(({ text }) => text)
    .join("\n")
    .matchAll(COUNT_BY_REASON))
    untold.set(reason, (untold.get(reason) ?? 0) - Number(count.replaceAll(",", "")));

  return [
    ...[...untold].flatMap(([reason, rows]) => (rows > 0 ? `no mail counts ${rows} ${reason} rows` : [])),
    ...exhausted.flatMap(({ id, reported }) => (reported ? [] : `row ${id} is not marked as reported`)),
  ].map((detail) => ({ kind: "unreported", detail }));
}

/** The digests count every event that was sent again, and after each loss one names an event that came late. */
export function checkLosses(
  losses: Loss[],
  { entries, recovered }: Tables,
  mails: ReceivedMail[],
): Problem[] {
  const digests = mails.map(({ subject, text, time }) => ({
    time,
    events: Number(COUNT_MISSING.exec(subject)?.[1]?.replaceAll(",", "") ?? 0),
    reqIds: NAMED.exec(text)?.[1]?.split(", ") ?? [],
  }));
  const named = new Set(digests.flatMap(({ reqIds }) => reqIds));
  const appliedAt = new Map(
    entries.filter(({ reqId }) => named.has(reqId)).map(({ reqId, time }) => [reqId, time]),
  );
  const counted = digests.reduce((sum, { events }) => sum + events, 0);
  // Before the next loss, or the digest of that one could stand in for this one's.
  const cameAfter = ({ time }: Loss, reqId: string): boolean => {
    const applied = appliedAt.get(reqId) ?? 0;
    return applied > time && !losses.some((next) => next.time > time && next.time < applied);
  };
  const isNamed = (loss: Loss): boolean =>
    digests.some(({ time, reqIds }) => time > loss.time && reqIds.some((reqId) => cameAfter(loss, reqId)));
  return [
    ...(counted < recovered
      ? [`the mails count ${counted} of the ${recovered} events that were sent again`]
      : []),
    ...losses.flatMap((loss) =>
      isNamed(loss) ? [] : `no mail names an event lost at ${new Date(loss.time).toISOString()}`,
    ),
  ].map((detail) => ({ kind: "unreported", detail }));
}
