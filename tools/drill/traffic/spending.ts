import { add, anyEarning, recharge, yuan } from "./earning.js";
import {
  accountStory,
  aLittleLater,
  applied,
  asNewUser,
  eventOf,
  inEitherOrder,
  type Scene,
  type Story,
  type UserEvent,
} from "./story.js";

function deduct(scene: Scene, point: number): UserEvent {
  return eventOf(scene, "deduct", { type: "DEDUCT", userId: scene.userId, point });
}

function refund(scene: Scene, { userId }: UserEvent, fields: object): UserEvent {
  return eventOf(scene, "refund", { type: "REFUND", userId, ...fields });
}

export function spend(shared: Scene): Story {
  const scene = shared.random.percent(50) ? shared : asNewUser(shared);
  const credit = add(scene);
  const point = scene.random.between(1, credit.point);
  const debit = deduct(scene, point);
  return {
    messages: inEitherOrder(scene, credit.event, debit),
    expect: [applied(credit.event, credit.point), applied(debit, -point)],
  };
}

export function refundWhole(scene: Scene): Story {
  const { event, point } = anyEarning(scene);
  const undo = refund(scene, event, { refReqId: event.reqId, all: true });
  return {
    messages: inEitherOrder(scene, event, undo),
    expect: [applied(event, point), applied(undo, -point)],
  };
}

export function refundPart(scene: Scene): Story {
  const paid = scene.random.between(100, 50_000);
  const returned = scene.random.between(1, paid);
  const { event, point } = recharge(scene, paid);
  const undo = refund(scene, event, { orderNo: event.orderNo, amount: yuan(returned) });
  return {
    messages: inEitherOrder(scene, event, undo),
    expect: [applied(event, point), applied(undo, Math.floor((paid - returned) / 100) - point)],
  };
}

export function refundSpend(scene: Scene): Story {
  const credit = add(scene, 100);
  const debit = deduct(scene, 60);
  const undo = refund(scene, debit, { refReqId: debit.reqId, point: 25 });
  return {
    messages: [{ kind: "event", event: credit.event }, ...inEitherOrder(scene, debit, undo)],
    expect: [applied(credit.event, 100), applied(debit, -60), applied(undo, 25)],
  };
}

/** An order that was paid partly with points. Its refund happened after both payments, whenever they arrive. */
export function refundOrder(shared: Scene): Story {
  const scene = asNewUser(shared);
  const order = { userId: scene.userId, orderNo: scene.id, occurredAt: scene.now - 1_000 };
  const credit = { ...add(scene, 50).event, occurredAt: scene.now - 2_000 };
  const debit = { ...deduct(scene, 50), ...order };
  const earn = eventOf(scene, "charging", { type: "CHARGING", ...order, amount: "21.00", payMethod: "CARD" });
  const paid = [
    { type: "ADD", point: 50 },
    { type: "DEDUCT", point: -50 },
    { type: "CHARGING", point: 21 },
  ];
  const [how, ...points] = scene.random.pick<[object, ...number[]]>([
    [{ all: true }, 50, -21],
    [{ refType: "DEDUCT", point: 20 }, 20],
    [{ refType: "CHARGING", all: true }, -21],
    [{ amount: "10.50" }, -11],
  ]);
  const undo = refund(scene, debit, { orderNo: scene.id, ...how });
  return accountStory(
    scene,
    [credit, debit, earn, undo],
    [[...paid, ...points.map((point) => ({ type: "REFUND", point }))]],
  );
}

/** Only a new user is driven into debt, since that would hold up other stories' debits. */
export function adjust(shared: Scene): Story {
  const point = shared.random.between(-500, 500) || 1;
  const scene = point < 0 ? asNewUser(shared) : shared;
  const event = eventOf(scene, "adjust", {
    type: "ADJUST",
    userId: scene.userId,
    point,
    note: "a complaint",
  });
  const credit = add(scene);
  return {
    messages: inEitherOrder(scene, credit.event, event),
    expect: [applied(credit.event, credit.point), applied(event, point)],
  };
}

export function refundTooMuch(scene: Scene): Story {
  const { event, point } = add(scene);
  const undo = refund(scene, event, { refReqId: event.reqId, point: point + 1 });
  return {
    messages: inEitherOrder(scene, event, undo),
    expect: [
      applied(event, point),
      { kind: "set aside", reason: "refused", bytes: Buffer.from(JSON.stringify(undo)) },
    ],
  };
}

/** The lasting points cover the debit if a fault holds it up until the others have expired. */
export function expire(shared: Scene): Story {
  const scene = asNewUser(shared);
  const expiresAt = scene.now + scene.random.between(500, 4_000);
  const expiring = { ...add(scene, 50, "expiring").event, expiresAt };
  const lasting = add(scene, 100).event;
  const debit = deduct(scene, 30);
  return {
    messages: [
      { kind: "event", event: expiring },
      { kind: "event", event: lasting },
      { kind: "event", event: debit, afterMs: aLittleLater(scene) },
    ],
    expect: [
      applied(expiring, 50),
      applied(lasting, 100),
      applied(debit, -30),
      {
        kind: "expired",
        userId: scene.userId,
        credit: expiring.reqId,
        debit: debit.reqId,
        notBefore: expiresAt,
      },
    ],
  };
}
