import type { EventOf, EventType, PointEvent } from "@points-ledger/events";
import { ADD } from "./add.js";
import { ADJUST } from "./adjust.js";
import type { Behaviour } from "./behaviour.js";
import { CANCEL } from "./cancel.js";
import { CAPTURE } from "./capture.js";
import { CLOSE } from "./close.js";
import { DEDUCT } from "./deduct.js";
import { EARN } from "./earn.js";
import { FREEZE } from "./freeze.js";
import { HOLD } from "./hold.js";
import { REFUND } from "./refund.js";
import { RELEASE } from "./release.js";
import { TIMER } from "./timer.js";

const BEHAVIOURS: { [Type in EventType]: Behaviour<EventOf<Type>> } = {
  ADD,
  DEDUCT,
  RECHARGE: EARN,
  CHARGING: EARN,
  INVITE: EARN,
  VERIFY: EARN,
  ACTION: EARN,
  REFUND,
  HOLD,
  CAPTURE,
  RELEASE,
  ADJUST,
  FREEZE,
  UNFREEZE: FREEZE,
  CLOSE,
  TIMER,
  CANCEL,
};

export function behaviourOf(type: EventType): Behaviour<PointEvent> {
  return BEHAVIOURS[type] as Behaviour<PointEvent>;
}
