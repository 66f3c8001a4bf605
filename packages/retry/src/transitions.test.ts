import { expect, test } from "vitest";
import { Status } from "./status.js";
import { newRow, next } from "./transitions.js";

const now = 100_000;
const delays = [1_000, 5_000];
const { pending, sent, exhausted, discarded, replaced } = Status;

const sendFailed = (reason) => ({ kind: "sendFailed", reason, delays });
const setAside = (reason, ownResend = true) => ({ kind: "setAside", reason, ownResend, delays });
const claimed = { kind: "claimed", leaseMs: 8_000 };
const confirmed = { kind: "confirmed" };
const brokerReturned = { kind: "brokerReturned", upSince: now - 10 };
const targetArrived = { kind: "targetArrived" };
const received = { kind: "received" };
const lost = { kind: "lost", delays };
const replay = { kind: "replayed" };
const discard = { kind: "discarded" };
const undo = (wasPending) => ({ kind: "discardUndone", wasPending });
const edit = { kind: "replaced" };

const fresh = {};
const unsent = (retriedTimes) => ({ reason: "nacked", retriedTimes });
const unapplied = (retriedTimes) => ({ reason: "waiting", setAsideBefore: true, retriedTimes });
const cutOff = {
  reason: "broker_unreachable",
  retriedTimes: 2,
  updateTime: now - 10,
  nextRetryTime: now + 1,
};
const stays = undefined;
const to = (status, retriedTimes, dueIn = 0) => ({ status, retriedTimes, nextRetryTime: now + dueIn });

// biome-ignore format: a table reads best with one row to a line
test.each([
  ["a claim spends no try", pending, unsent(2), claimed, to(pending, 2, 8_000)],
  ["a sent row is not claimed", sent, fresh, claimed, stays],
  ["an exhausted row is not claimed", exhausted, unsent(3), claimed, stays],
  ["a discarded row is not claimed", discarded, unsent(3), claimed, stays],
  ["a confirm keeps the count", pending, unsent(2), confirmed, to(sent, 2)],
  ["a late confirm undoes no discard", discarded, unsent(2), confirmed, stays],

  ["the first failed send is no retry", pending, fresh, sendFailed("nacked"), to(pending, 0, 1_000)],
  ["a failed resend takes the next delay", pending, unsent(0), sendFailed("nacked"), to(pending, 1, 5_000)],
  ["the last delay repeats", pending, unsent(1), sendFailed("nacked"), to(pending, 2, 5_000)],
  ["a count with no reason goes on", pending, { retriedTimes: 1 }, sendFailed("nacked"), to(pending, 2, 5_000)],
  ["sends stop at the limit", pending, unsent(2), sendFailed("nacked"), to(exhausted, 3)],
  ["a row that cannot be sent stops at once", pending, fresh, sendFailed("invalid"), to(exhausted, 0)],
  ["a late failure undoes no discard", discarded, unsent(0), sendFailed("nacked"), stays],

  ["waiting is retried", pending, fresh, setAside("waiting"), to(pending, 0, 1_000)],
  ["failed is retried", pending, fresh, setAside("failed"), to(pending, 0, 1_000)],
  ["invalid is final", pending, fresh, setAside("invalid"), to(exhausted, 0)],
  ["conflict is final", pending, fresh, setAside("conflict"), to(exhausted, 0)],
  ["refused is final", pending, fresh, setAside("refused"), to(exhausted, 0)],
  ["a producer's count starts again", sent, unsent(2), setAside("waiting"), to(pending, 0, 1_000)],
  ["a resend that comes back is counted", sent, unapplied(0), setAside("waiting"), to(pending, 1, 5_000)],
  ["even before its confirm", pending, { ...unapplied(1), leased: true }, setAside("waiting"), to(pending, 2, 5_000)],
  ["resends stop at the limit", sent, unapplied(2), setAside("waiting"), to(exhausted, 3)],
  ["a redelivery is not counted", pending, unapplied(1), setAside("waiting"), stays],
  ["but its final reason holds", pending, unapplied(1), setAside("refused"), to(exhausted, 1)],
  ["a redelivery leaves an exhausted row", exhausted, unapplied(3), setAside("refused"), stays],
  ["our resend undoes no discard", discarded, unapplied(2), setAside("waiting"), stays],
  ["a service's new send does", discarded, unapplied(2), setAside("waiting", false), to(pending, 0, 1_000)],

  ["the broker's return restarts a row", exhausted, cutOff, brokerReturned, to(pending, 0)],
  ["and cuts a long delay short", pending, cutOff, brokerReturned, to(pending, 2)],
  ["a waiting event gets fresh tries with that", pending, { ...cutOff, setAsideBefore: true }, brokerReturned, to(pending, 0)],
  ["but not the first delay", pending, { ...cutOff, retriedTimes: 0 }, brokerReturned, stays],
  ["nor a lease", pending, { ...cutOff, leased: true }, brokerReturned, stays],
  ["nor a delay begun since", pending, { ...cutOff, updateTime: now - 9 }, brokerReturned, stays],
  ["nor one that is over", pending, { ...cutOff, nextRetryTime: now }, brokerReturned, stays],
  ["it cures no other reason", exhausted, unsent(3), brokerReturned, stays],
  ["and undoes no discard", discarded, cutOff, brokerReturned, stays],

  ["a target's arrival cuts a delay short", pending, unapplied(2), targetArrived, to(pending, 0)],
  ["and restarts an exhausted row", exhausted, unapplied(3), targetArrived, to(pending, 0)],
  ["and one whose resend may have just missed it", sent, unapplied(2), targetArrived, to(pending, 0)],
  ["but not a refused one", exhausted, { ...unapplied(0), reason: "refused" }, targetArrived, stays],
  ["nor a discarded one", discarded, unapplied(3), targetArrived, stays],

  ["a receipt leaves a sent row sent", sent, fresh, received, { ...to(sent, 0), receipted: true }],
  ["and closes a failed one", exhausted, unsent(3), received, { ...to(sent, 3), receipted: true }],
  ["but undoes no discard", discarded, unsent(3), received, stays],
  ["a lost row is due at once, with fresh tries", sent, unsent(2), lost, to(pending, 0)],
  ["and again, counted", sent, { reason: "lost", retriedTimes: 1 }, lost, to(pending, 2)],
  ["at the limit it only slows down", sent, { reason: "lost", retriedTimes: 3 }, lost, to(pending, 3, 5_000)],
  ["a discarded row is not lost", discarded, unsent(2), lost, stays],

  ["a replay of a pending row", pending, unapplied(2), replay, to(pending, 0)],
  ["a replay of an exhausted row", exhausted, unapplied(3), replay, to(pending, 0)],
  ["a replay of a discarded row", discarded, unapplied(3), replay, to(pending, 0)],
  ["a replay of a sent row", sent, unapplied(1), replay, stays],
  ["a discard of a pending row", pending, unapplied(2), discard, to(discarded, 2)],
  ["a discard of an exhausted row", exhausted, unapplied(3), discard, to(discarded, 3)],
  ["a discard of a sent row", sent, unapplied(1), discard, stays],
  ["a second discard", discarded, unapplied(1), discard, stays],
  ["an undo sends no exhausted row", discarded, unapplied(3), undo(false), to(exhausted, 3)],
  ["and lets a pending one go on", discarded, unapplied(1), undo(true), to(pending, 1)],
  ["but leaves a row that is not discarded", exhausted, unapplied(3), undo(true), stays],
  ["an edit closes a row", exhausted, unapplied(3), edit, to(replaced, 3)],
  ["but not a sent one", sent, unapplied(1), edit, stays],
  ["a replaced row is not replayed", replaced, unapplied(3), replay, stays],
  ["nor reopened by its service", replaced, unapplied(3), setAside("waiting", false), stays],
  ["nor by its target", replaced, unapplied(3), targetArrived, stays],
  ["nor given a receipt, after which it would be purged", replaced, unapplied(3), received, stays],
])("%s", (_, status, row, happening, expected) => {
  expect(next({ ...newRow(3, now), status, ...row }, { ...happening, now })).toEqual(expected);
});
