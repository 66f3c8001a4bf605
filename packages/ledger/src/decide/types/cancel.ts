import type { EventOf } from "@points-ledger/events";
import { declined } from "../cause.js";
import { namesOf, wake } from "../early.js";
import type { Behaviour } from "./behaviour.js";

/** It leaves a cancelled task under the reqId that it names, even if nothing has come with that reqId yet. */
export const CANCEL: Behaviour<EventOf<"CANCEL">> = {
  names: (event, needs) => needs.ask("reqId", event.refReqId),

  askAhead({ event: { refReqId }, set }) {
    const target = set.task(refReqId)?.event;
    if (target?.type !== "TIMER") for (const name of namesOf(refReqId, target)) set.askWaitingFor(name);
  },

  *decide({ event: { reqId, refReqId }, set, meaning, time }) {
    const task = set.task(refReqId);
    if (set.tookEffect(refReqId) || task?.status === "released")
      return declined("refused", { kind: "already_delivered", reqId: refReqId });
    if (task?.status !== "cancelled") {
      set.putTask({ reqId: refReqId, status: "cancelled", event: task?.event ?? null });
      if (task?.event?.type !== "TIMER") yield* wake(set, namesOf(refReqId, task?.event), time);
      // The event itself may have failed, and would go on asking for a person.
      if (!task) set.woken.add(refReqId);
    }
    set.putKey({ ...meaning, reqId, kind: "cancel" });
    return { outcome: "applied" };
  },

  explain: () => [],
};
