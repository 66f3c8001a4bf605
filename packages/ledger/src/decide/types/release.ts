import type { EventOf } from "@points-ledger/events";
import { declined } from "../cause.js";
import { applied, record } from "../turn.js";
import { awaitedToVoid, findHold, needsOfEnding } from "../withheld/holds.js";
import { free } from "../withheld/moves.js";
import type { Behaviour } from "./behaviour.js";

export const RELEASE: Behaviour<EventOf<"RELEASE">> = {
  names: (event, set) => set.needs.ask("reqId", event.refReqId),
  needs: needsOfEnding,
  neverAwaited: true,

  decide(turn) {
    const { set, account, time } = turn;
    const { userId, reqId, refReqId: of } = turn.event;
    const found = findHold(turn);
    if (found.kind === "other") return declined("refused", { kind: "not_a_hold", userId, reqId: of });
    if (found.kind !== "hold") {
      if (found.kind !== "voided") set.putEarlyEvent({ awaited: awaitedToVoid(of), userId, reqId });
      // The hold may have failed for too few points, and would go on asking for a person.
      if (found.kind === "none") set.woken.add(of);
      return applied(record(turn, 0, { of, voided: found.kind === "voided" ? found.because : "released" }));
    }
    const { entry, row } = found;
    turn.orderNo ??= entry.orderNo ?? undefined;
    // After the deadline it ends nothing, so a CAPTURE from before then still counts.
    if (row && time < row.until) set.removeWithheld(account, row);
    if (!row || row.lapsed) return applied(record(turn, 0, { of }, { refSeq: entry.seq }));
    free(set, account, row, row, time);
    return applied(record(turn, row.points, { of }, { refSeq: entry.seq, held: 0 - row.points }));
  },

  explain({ point, detail }) {
    const refReqId = detail?.of ?? "";
    if (detail?.lapsed) return [{ kind: "hold_lapsed", refReqId }];
    if (detail?.voided === "released") return [{ kind: "voids_hold", refReqId }];
    return [{ kind: point > 0 ? "released" : "nothing_to_release", refReqId }];
  },
};
