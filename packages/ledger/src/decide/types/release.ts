import type { EventOf } from "@points-ledger/events";
import { declined } from "../cause.js";
import { askAheadOfEnding, awaitedToVoid, findHold, orderOfHold, release } from "../holds.js";
import { applied, record } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

export const RELEASE: Behaviour<EventOf<"RELEASE">> = {
  names: (event, needs) => needs.ask("reqId", event.refReqId),
  orderOf: orderOfHold,
  askAhead: askAheadOfEnding,
  neverAwaited: true,

  *decide(turn) {
    const { set, account } = turn;
    const { userId, reqId, refReqId: of } = turn.event;
    const found = yield* findHold(turn);
    if (found.kind === "other") return declined("refused", { kind: "not_a_hold", userId, reqId: of });
    if (found.kind !== "hold") {
      if (found.kind !== "voided") set.putEarlyEvent({ awaited: awaitedToVoid(of), userId, reqId });
      // The hold may have failed for too few points, and would go on asking for a person.
      if (found.kind === "none") set.woken.add(of);
      return applied(record(turn, 0, { of, voided: found.kind === "voided" ? found.because : "released" }));
    }
    const point = yield* release(account, found.entry);
    return applied(record(turn, point, { of }, { refSeq: found.entry.seq, held: 0 - point }));
  },

  explain({ point, detail }) {
    const refReqId = detail?.of ?? "";
    if (detail?.lapsed) return [{ kind: "hold_lapsed", refReqId }];
    if (detail?.voided === "released") return [{ kind: "voids_hold", refReqId }];
    const released = { kind: "released", refReqId } as const;
    if (detail?.closedBy) return [released, { kind: "part_of_closing", reqId: detail.closedBy }];
    if (detail?.partOf) return [released, { kind: "part_of_refund", reqId: detail.partOf }];
    return [{ kind: point > 0 ? "released" : "nothing_to_release", refReqId }];
  },
};
