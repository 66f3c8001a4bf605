import type { Decoder } from "@points-ledger/events";
import {
  areErasedAtCommit,
  type Deferred,
  type Ledger,
  lockedAccounts,
  type Outcome,
  type Posting,
  releaseTasks,
} from "@points-ledger/ledger";
import type { Transaction } from "@points-ledger/postgres";
import { closeWoken, setAside, type Unapplied, wakeRows } from "@points-ledger/retry";
import type { Clock, Settings } from "@points-ledger/runtime";
import { describeCause } from "@points-ledger/words";
import { type Job, type Message, type Result, workOf } from "./job.js";

export interface BatchParts {
  ledger: Ledger;
  decoder: Decoder;
  clock: Clock;
  settings: Pick<Settings, "RETRY_LIMIT" | "RETRY_DELAYS">;
}

/** As many as a batch holds. The retry job sends the rest. */
const MOST_WOKEN = 1_000;

type Item = Pick<Job, "work" | "message">;

/**
 * What one batch does inside its transaction. One result per job, true once `tx` commits. A job with none must be
 * posted again: something else of its user's had to come first, and some of that has now been done.
 */
export async function applyBatch(
  parts: BatchParts,
  tx: Transaction,
  jobs: Job[],
): Promise<(Result | undefined)[]> {
  const results = await apply(parts, tx, jobs);
  // Running these here, and not leaving them to the scheduler, keeps the user's events from depending on it.
  const tasks = results
    .filter((result) => result.outcome === "deferred")
    .flatMap(({ dueFirst }) => dueFirst)
    .map(({ reqId, content }): Message => ({ via: "schedule", taskId: reqId, bytes: Buffer.from(content) }));
  await applyMessages(parts, tx, tasks);
  return results.map((result, index) => {
    (jobs[index] as Job).isSlow = result.outcome === "deferred" && result.apart === true;
    return result.outcome === "deferred" ? undefined : result;
  });
}

async function applyMessages(
  parts: BatchParts,
  tx: Transaction,
  messages: Message[],
): Promise<(Result | Deferred)[]> {
  const items = messages.map((message) => ({ message, work: workOf(parts.decoder, message) }));
  return items.length > 0 ? apply(parts, tx, items) : [];
}

/** An event that came early runs in the transaction that brings what it waited for. */
async function applyWoken(parts: BatchParts, tx: Transaction, reqIds: string[]): Promise<void> {
  const woken = (await wakeRows(tx, reqIds, parts.clock())).slice(0, MOST_WOKEN);
  if (woken.length === 0) return;
  // A CANCEL wakes an event of a user whom the batch has not locked, and must not wait for that account.
  const userIds = woken.map(({ bytes }) => parts.decoder.label(bytes).userId ?? "");
  const locked = new Set(await lockedAccounts(tx, userIds));
  const rows = woken.filter((_, index) => !locked.has(userIds[index] as string));
  const results = await applyMessages(
    parts,
    tx,
    rows.map(({ bytes, timestamp, actor }) => ({
      via: "queue",
      bytes,
      timestamp,
      actor: actor ?? undefined,
    })),
  );
  const isDone = (result: Result | Deferred): boolean =>
    result.outcome !== "deferred" && !("error" in result);
  await closeWoken(
    tx,
    rows.filter((_, index) => isDone(results[index] as Result | Deferred)),
    parts.clock(),
  );
}

async function apply(parts: BatchParts, tx: Transaction, items: Item[]): Promise<(Result | Deferred)[]> {
  const { ledger, decoder, clock, settings } = parts;
  const postings: Posting[] = [];
  for (const { work } of items) if (work.kind === "post") postings.push(work.posting);
  const { outcomes, woken } = await ledger.post(tx, postings);
  let next = 0;
  const erased = await rejectedOfErased(tx, decoder, items);
  const results = items.map((item): Result | Deferred => {
    if (item.work.kind === "post") return worded(outcomes[next++] as Outcome | Deferred);
    return erased.has(item) ? { ...item.work.result, erased: true } : item.work.result;
  });

  const unapplied: Unapplied[] = [];
  const undecidedTasks: string[] = [];
  for (const [index, result] of results.entries()) {
    const { message, work } = items[index] as Item;
    if (!message || !("error" in result)) continue;
    // A caller who is told the outcome owns it. Only an event that came early is ours to see through.
    if (message.via === "http" && result.outcome !== "waiting") continue;
    if (result.erased) continue;
    const { bytes, timestamp, resentFrom, actor } = message;
    const failure = { reason: result.outcome, error: result.error, cause: result.cause };
    unapplied.push({ bytes, timestamp, resentFrom, actor, failure, labels: decoder.label(bytes) });
    // The ledger releases the tasks that it sees. One that never got that far would be due for ever.
    if (message.via === "schedule" && work.kind === "reject") undecidedTasks.push(message.taskId);
  }
  await releaseTasks(tx, undecidedTasks, clock());
  await setAside(tx, unapplied, settings, clock());
  if (woken.length > 0) await applyWoken(parts, tx, woken);
  return results;
}

/** The ledger never sees these messages, so it cannot say that their users have been erased. */
async function rejectedOfErased(tx: Transaction, decoder: Decoder, items: Item[]): Promise<Set<Item>> {
  const rejected = items.filter(({ work, message }) => work.kind === "reject" && message);
  if (rejected.length === 0) return new Set();
  const labels = rejected.map(({ message }) => decoder.label((message as Message).bytes));
  const erased = await areErasedAtCommit(tx, labels);
  return new Set(rejected.filter((_, index) => erased[index]));
}

function worded(outcome: Outcome | Deferred): Result | Deferred {
  if (!("cause" in outcome)) return outcome;
  const result = { ...outcome, error: describeCause(outcome.cause) };
  return "erased" in outcome.cause ? { ...result, erased: true } : result;
}
