import { creditOf, DEBIT, debitOf, END, NEVER, START } from "@points-ledger/balance";
import type { EventOf } from "@points-ledger/events";
import { enterRelease } from "../holds.js";
import { applied, record } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

/** So many holds are read at a time. */
const PAGE = 1_000;

/** It happens now, whatever time it states: what it writes off is what the account has now. */
export const CLOSE: Behaviour<EventOf<"CLOSE">> = {
  *decide(turn) {
    const { event, set, account, actor, circumstances } = turn;
    const { userId, points } = account;
    const time = points.asOf;
    const byClosing = { eventTime: time, actor, detail: { closedBy: event.reqId } };
    let pending = 0;
    for (;;) {
      const withheld = yield* account.withheld.between(START, END, PAGE);
      if (withheld.length === 0) break;
      for (const [, seq, expiresAt] of withheld)
        if (expiresAt === DEBIT) set.needs.ask("entry", { userId, seq });
      for (const [until, seq, expiresAt, some] of withheld) {
        if (expiresAt === DEBIT)
          yield* enterRelease(account, yield* set.entryAt(account, seq), byClosing, circumstances.now);
        else {
          yield* account.withhold([until, seq, expiresAt, -some]);
          pending -= some;
        }
      }
    }
    const point = 0 - account.balance;
    if (point !== 0)
      yield* points.move([point > 0 ? creditOf(time, NEVER, 0, point) : debitOf(time, -point)]);
    account.mark({ status: "closed", statusAt: undefined });
    turn.time = time;
    return applied(record(turn, point, undefined, { pending }));
  },

  explain: ({ point, pending }) => [{ kind: "closed", balance: 0 - point, pending: 0 - (pending ?? 0) }],
};
