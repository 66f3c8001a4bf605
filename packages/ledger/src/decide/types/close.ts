import { creditOf, DEBIT, debitOf, END, NEVER, START } from "@points-ledger/balance";
import type { EventOf } from "@points-ledger/events";
import { release } from "../holds.js";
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
    let pending = 0;
    while (account.held + account.pending + pending > 0) {
      const withheld = yield* account.withheld.between(START, END, PAGE);
      for (const [, seq, expiresAt] of withheld)
        if (expiresAt === DEBIT) set.needs.ask("entry", { userId, seq });
      for (const [until, seq, expiresAt, some] of withheld) {
        if (expiresAt !== DEBIT) {
          yield* account.withhold([until, seq, expiresAt, -some]);
          pending -= some;
          continue;
        }
        const hold = yield* set.entryAt(account, seq);
        const point = yield* release(account, hold);
        const own = { reqId: null, terms: "{}", eventTime: time, orderNo: hold.orderNo, actor, refSeq: seq };
        const detail = { of: hold.reqId as string, closedBy: event.reqId };
        account.enter({ ...own, type: "RELEASE", point, held: -point, detail }, circumstances.now);
      }
      if (withheld.length === 0) break;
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
