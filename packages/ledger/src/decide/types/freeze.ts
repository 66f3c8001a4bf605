// FREEZE and UNFREEZE. Of the two, the one that happened later stands.
import type { EventOf } from "@points-ledger/events";
import { applied, record } from "../turn.js";
import type { Behaviour } from "./behaviour.js";

export const FREEZE: Behaviour<EventOf<"FREEZE" | "UNFREEZE">> = {
  // biome-ignore lint/correctness/useYield: all that it needs is in the account's row
  *decide(turn) {
    const { event, account, time, isTimed } = turn;
    const freezes = event.type === "FREEZE";
    const latest = account.marks?.statusAt ?? 0;
    // At equal times, the safer of the two.
    if (isTimed && (time < latest || (time === latest && !freezes)))
      return applied(record(turn, 0, { overtaken: true }));
    account.mark({ status: freezes ? "frozen" : undefined, statusAt: Math.max(time, latest) });
    return applied(record(turn, 0));
  },

  explain: ({ type, detail }) => [
    { kind: detail?.overtaken ? "status_overtaken" : type === "FREEZE" ? "frozen" : "unfrozen" },
  ],
};
