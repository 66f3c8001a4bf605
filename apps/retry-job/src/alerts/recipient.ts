// What a recipient is owed, and every change of a recipient's state. It is pure.
import { TROUBLES } from "@points-ledger/health";
import { JUMP_MS } from "@points-ledger/postgres";
import type { Recipient } from "@points-ledger/retry";
import { DELIVERY_TIMEOUT_MS, type TroubleNews } from "./channel.js";
import { findingOf, keyOf, type TroubleTimer } from "./trouble-timer.js";

const LEASE_MS = DELIVERY_TIMEOUT_MS + 5_000;
const FIRST_BACK_OFF_MS = 1_000;
const LONGEST_BACK_OFF_MS = 60_000;

/** One message: of troubles that began or ended, or of the failures with these alert numbers. */
export type Alert = { troubles: TroubleNews[] } | { after: number; through: number };

/** Adds what this job told the recipient, or may have, while PostgreSQL could not record it. */
export function withRemembered(stored: Recipient, remembered: Recipient | undefined): Recipient {
  const later = Object.entries(remembered?.troubles ?? {}).filter(([key, ours]) => {
    const { toldTime = 0, inDoubt } = stored.troubles[key] ?? {};
    return ours.toldTime > toldTime || (ours.toldTime === toldTime && ours.inDoubt && !inDoubt);
  });
  return { ...stored, troubles: { ...stored.troubles, ...Object.fromEntries(later) } };
}

/** A time that was stored while the clock was far ahead would silence the recipient until it came. */
export function withoutFarTimes(
  recipient: Recipient,
  now: number,
  intervalMs: number,
  keepOpenMs: number,
): Recipient {
  const unlessFar = (time: number, usualMs: number): number => (time > now + usualMs + JUMP_MS ? 0 : time);
  const troubles = Object.entries(recipient.troubles).map(([key, told]) => [
    key,
    { ...told, keptUntil: unlessFar(told.keptUntil, keepOpenMs) },
  ]);
  return {
    ...recipient,
    leaseEnd: unlessFar(recipient.leaseEnd, LEASE_MS),
    nextTime: unlessFar(recipient.nextTime, intervalMs),
    troubles: Object.fromEntries(troubles),
  };
}

/** Keeps a job that does not see these troubles from calling them over: it may be only our link that is cut. */
export function keptOpen(recipient: Recipient, keys: string[], until: number): Recipient {
  const troubles = { ...recipient.troubles };
  for (const key of keys) {
    const told = troubles[key];
    if (told?.open) troubles[key] = { ...told, keptUntil: Math.max(told.keptUntil, until) };
  }
  return { ...recipient, troubles };
}

/** `through` is the highest alert number so far. */
export function alertsDue(recipient: Recipient, timer: TroubleTimer, through: number, now: number): Alert[] {
  const { troubles: told, reportedThrough: after, nextTime, leaseEnd } = recipient;
  if (now < leaseEnd) return [];
  const isKnown = (key: string) => told[key]?.open && !told[key].inDoubt;
  const begun = timer.lasting().filter((trouble) => !isKnown(keyOf(trouble)));
  const ended = Object.entries(told)
    .filter(([key, { open, keptUntil }]) => open && keptUntil <= now && timer.isOver(key))
    .map(([key, { since }]) => ({ ...findingOf(key), since, over: true }))
    // A kind that only a later release knows is left to it.
    .filter(({ kind }) => kind in TROUBLES);
  const troubles = [...begun.map((trouble) => ({ ...trouble, over: false })), ...ended];
  return [
    ...(troubles.length > 0 ? [{ troubles }] : []),
    ...(after < through && nextTime <= now ? [{ after, through }] : []),
  ];
}

export function leased(recipient: Recipient, alerts: Alert[], now: number): Recipient {
  const troubles = { ...recipient.troubles };
  for (const news of alerts.flatMap((alert) => ("troubles" in alert ? alert.troubles : []))) {
    const { toldTime = 0, keptUntil = 0 } = troubles[keyOf(news)] ?? {};
    troubles[keyOf(news)] = { open: true, since: news.since, toldTime, keptUntil, inDoubt: true };
  }
  return { ...recipient, troubles, leaseEnd: now + LEASE_MS };
}

export function told(recipient: Recipient, alert: Alert, now: number, intervalMs: number): Recipient {
  if ("through" in alert) {
    const reportedThrough = Math.max(recipient.reportedThrough, alert.through);
    return { ...recipient, reportedThrough, nextTime: now + intervalMs };
  }
  const troubles = { ...recipient.troubles };
  for (const trouble of alert.troubles) {
    // Later than the last, even if that went by a pod's own clock while PostgreSQL was away.
    const toldTime = Math.max(now, (troubles[keyOf(trouble)]?.toldTime ?? 0) + 1);
    troubles[keyOf(trouble)] = { open: !trouble.over, since: trouble.since, toldTime, keptUntil: 0 };
  }
  return { ...recipient, troubles };
}

/** Ends the lease, unless it has passed to another job. After a failure it is kept for the back-off instead. */
export function released(recipient: Recipient, leaseEnd: number, hasFailed: boolean, now: number): Recipient {
  if (recipient.leaseEnd !== leaseEnd) return recipient;
  if (!hasFailed) return { ...recipient, leaseEnd: 0, failures: 0 };
  const backOffMs = Math.min(FIRST_BACK_OFF_MS * 2 ** recipient.failures, LONGEST_BACK_OFF_MS);
  return { ...recipient, leaseEnd: now + backOffMs, failures: recipient.failures + 1 };
}
