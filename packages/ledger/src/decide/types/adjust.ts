import { debitOf } from "@points-ledger/balance";
import type { EventOf } from "@points-ledger/events";
import { fromExpiringOf } from "../../older/details.js";
import { credit } from "../credit.js";
import { applied, record } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

/** What it gives never expires. What it takes is a debit that goes ahead even into debt. */
export const ADJUST: Behaviour<EventOf<"ADJUST">> = {
  *decide(turn) {
    const { event, account, time } = turn;
    const { point } = event;
    if (point >= 0) {
      yield* credit(account, time, [{ points: point }]);
      return applied(record(turn, point));
    }
    const { lasting } = account.points;
    yield* account.points.move([debitOf(time, -point)]);
    const fromExpiring = -point - (lasting - account.points.lasting);
    return applied(record(turn, point, fromExpiring > 0 ? { fromExpiring } : undefined));
  },

  explain: ({ detail }) => [{ kind: "adjusted", fromExpiring: fromExpiringOf(detail) }],
};
