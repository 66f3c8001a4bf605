import { isFinal, type Reason } from "./reasons.js";
import { STATUS_NAMES, Status, type StatusName } from "./status.js";

/** All that a row's next step depends on. Times are epoch milliseconds. */
export interface RowState {
  status: Status;
  /** A sender has claimed it, and has not yet written down what the broker said. */
  leased: boolean;
  /** Why it last failed. Null if it never has. */
  reason: Reason | null;
  /** False for a producer's row, until its message fails in the ledger. */
  setAsideBefore: boolean;
  /** A later sending replaced it, and that has been discarded since. */
  successorDiscarded?: boolean;
  /** Failed resends. The first failure is not one of them. */
  retriedTimes: number;
  retryLimit: number;
  nextRetryTime: number;
  updateTime: number;
}

/** `delays` is `RETRY_DELAYS`: the wait after each failure in turn. The last one repeats. */
type Failing = { reason: Reason; delays: number[] };

export type Happening = { now: number } & (
  | { kind: "claimed"; leaseMs: number }
  /** `copied`: a copy is saved with the step, and is looked up in its place. */
  | { kind: "confirmed"; copied?: boolean }
  | ({ kind: "sendFailed" } & Failing)
  /** The ledger cannot apply the message, or not yet. `ownResend`: it says that it was sent from this row. */
  | ({ kind: "setAside"; ownResend: boolean } & Failing)
  | { kind: "brokerReturned"; upSince: number }
  /** What it waited for, such as the event that a refund undoes, is now in the ledger. */
  | { kind: "targetArrived" }
  /** The ledger was seen to have its event. */
  | { kind: "received" }
  /** The ledger has since taken a corrected event under its reqId. */
  | { kind: "mended" }
  /** It is no longer on its way, and the ledger has neither taken it nor set it aside. */
  | { kind: "lost"; delays: number[] }
  | { kind: "replayed" }
  | { kind: "discarded" }
  | { kind: "discardUndone"; wasPending: boolean }
  /** A corrected message, or a later sending of the same event, takes its place in a row of its own. */
  | { kind: "replaced" }
  /** It is a later sending of the event in that row. */
  | { kind: "replacing"; earlier: RowState }
);

/** Where a happening leaves a row. Every step but a claim also ends the row's lease. */
export type Step = Pick<RowState, "status" | "retriedTimes" | "nextRetryTime"> & { receipted?: true };

/** Every row starts here, as the table's defaults have it. A message that fails takes its first step from here. */
export function newRow(retryLimit: number, now: number): RowState {
  return {
    status: Status.pending,
    leased: false,
    reason: null,
    setAsideBefore: false,
    retriedTimes: 0,
    retryLimit,
    nextRetryTime: now,
    updateTime: now,
  };
}

/** Every transition of a row of `retry_message`, but that a sent row is deleted in the end. Undefined means that the row stays as it is. */
export function next(row: RowState, happening: Happening): Step | undefined {
  const { status, retriedTimes } = row;
  const isGivenUp = status === Status.discarded || (row.successorDiscarded && happening.kind === "setAside");
  // Whatever reopened it would let both the original and its successor be sent.
  if (status === Status.replaced && !isGivenUp) return undefined;

  const { now } = happening;
  const to = (name: StatusName, count = retriedTimes, nextRetryTime = now): Step => ({
    status: Status[name],
    retriedTimes: count,
    nextRetryTime,
  });
  const retryOrGiveUp = ({ reason, delays }: Failing, count: number): Step =>
    isFinal(reason) || count >= row.retryLimit
      ? to("exhausted", count)
      : to("pending", count, now + (delays[Math.min(count, delays.length - 1)] ?? 0));

  switch (happening.kind) {
    case "claimed":
      // A claim spends no try: if its sender dies, the row is simply due again when the lease ends.
      return status === Status.pending ? to("pending", retriedTimes, now + happening.leaseMs) : undefined;

    case "confirmed":
      if (status !== Status.pending) return undefined;
      return happening.copied ? { ...to("sent"), receipted: true } : to("sent");

    case "sendFailed": {
      if (status !== Status.pending) return undefined;
      const failedBefore = row.reason !== null || retriedTimes > 0;
      return retryOrGiveUp(happening, failedBefore ? retriedTimes + 1 : 0);
    }

    case "setAside":
      // Our own resend must not undo a discard, but a service that sends the message anew has to be heard.
      if (isGivenUp) return happening.ownResend ? undefined : retryOrGiveUp(happening, 0);
      // The tries that it took to reach the broker are not held against it in the ledger.
      if (!row.setAsideBefore) return retryOrGiveUp(happening, 0);
      if (status === Status.sent || row.leased) return retryOrGiveUp(happening, retriedTimes + 1);
      // No resend is under way, so this is a redelivery or a second copy, which costs no try.
      return status === Status.pending && isFinal(happening.reason) ? to("exhausted") : undefined;

    case "replacing": {
      if (status !== Status.pending) return undefined;
      const { earlier } = happening;
      return earlier.status === Status.exhausted
        ? to("exhausted", earlier.retriedTimes)
        : to("pending", earlier.retriedTimes, earlier.nextRetryTime);
    }

    case "brokerReturned": {
      if (row.reason !== "broker_unreachable") return undefined;
      if (status === Status.exhausted) return to("pending", 0);
      // A credit left on a long delay would outlast the retries of the debit that waits for it.
      const delayedByOutage =
        retriedTimes > 0 && !row.leased && row.updateTime <= happening.upSince && row.nextRetryTime > now;
      if (status !== Status.pending || !delayedByOutage) return undefined;
      // That debit starts its own tries again: with a delay cut short, it could run out of them before the credit came.
      return to("pending", row.setAsideBefore ? 0 : retriedTimes);
    }

    case "targetArrived": {
      // A sent row goes again too: that resend may have been decided a moment before the target was there.
      const mayBeWaiting = row.setAsideBefore && row.reason !== null && !isFinal(row.reason);
      return mayBeWaiting && status !== Status.discarded ? to("pending", 0) : undefined;
    }

    case "received":
      return status === Status.discarded ? undefined : { ...to("sent"), receipted: true };

    case "mended": {
      const wasWrong = row.reason === "invalid" || row.reason === "refused";
      return status === Status.exhausted && wasWrong ? to("replaced") : undefined;
    }

    case "lost": {
      if (status !== Status.sent) return undefined;
      // It never runs out of tries, since on-call hears of every loss. One that is lost every time only slows down.
      const count = row.reason === "lost" ? Math.min(retriedTimes + 1, row.retryLimit) : 0;
      return to("pending", count, count < row.retryLimit ? now : now + (happening.delays.at(-1) ?? 0));
    }

    case "replayed":
      return status === Status.sent ? undefined : to("pending", 0);

    case "discarded":
      return status === Status.pending || status === Status.exhausted ? to("discarded") : undefined;

    case "discardUndone":
      // Back to where it was. Sending an exhausted row again is a decision of its own.
      return status === Status.discarded ? to(happening.wasPending ? "pending" : "exhausted") : undefined;

    case "replaced":
      return status === Status.sent ? undefined : to("replaced");
  }
}

/** For a statement that must choose rows before it reads them. Only for happenings that go by the status alone. */
export function statusesChangedBy(happening: Happening): StatusName[] {
  return STATUS_NAMES.filter((name) => next({ ...newRow(1, 0), status: Status[name] }, happening));
}
