import { DEBIT } from "@points-ledger/balance";
import type { EventOf } from "@points-ledger/events";
import { refuseCheckout, spend, spendUpTo } from "../debit.js";
import { awaitedToVoid, wasReleasedEarly } from "../holds.js";
import { iso } from "../remarks.js";
import { applied, record } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

const DEFAULT_LIFETIME_MS = 24 * 3_600_000;

export const HOLD: Behaviour<EventOf<"HOLD">> = {
  askAhead({ event, set, account, time }) {
    account.withheld.hint([event.releaseAt ?? time + DEFAULT_LIFETIME_MS, 0, 0], 1);
    set.askWaitingFor(awaitedToVoid(event.reqId), account);
  },

  *decide(turn) {
    const { event, set, account, time, isCheckout } = turn;
    const { reqId, stationId, releaseAt = time + DEFAULT_LIFETIME_MS } = event;
    // A caller who is told yes would start a charge that nothing is reserved for.
    if (yield* wasReleasedEarly(set, account, reqId)) {
      if (isCheckout) return refuseCheckout(turn, { kind: "hold_voided", reqId, because: "released" });
      return applied(record(turn, 0, { voided: "released", stationId }));
    }
    if (isCheckout && releaseAt <= time)
      return refuseCheckout(turn, { kind: "hold_lapsed", reqId, time: iso(releaseAt) as string });

    const refusal = event.upTo ? undefined : yield* spend(turn, event.point);
    if (refusal) return refusal;
    const held = event.upTo ? yield* spendUpTo(turn, event.point) : event.point;
    const entry = record(turn, 0 - held, { releaseAt, stationId }, { held });
    yield* account.withhold([releaseAt, entry.seq, DEBIT, held]);
    return applied(entry);
  },

  explain({ point, detail }) {
    if (detail?.voided) return [{ kind: "released_first" }];
    return [{ kind: "held", points: -point, until: iso(detail?.releaseAt) as string }];
  },
};
