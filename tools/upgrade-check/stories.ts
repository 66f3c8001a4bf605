// Each user has something unfinished when 0.2 stops. The balances follow from the manual's default rules.

interface Story {
  /** Sent while 0.2 gives up on a failure at once, so that it is exhausted. */
  early?: object[];
  /** Sent while 0.2 has no scheduler, and goes on retrying. */
  late?: object[];
  /** Sent once 0.3 runs. */
  after?: object[];
  balance: number;
}

const add = (reqId: string, point: number, more = {}) => ({ reqId, type: "ADD", point, ...more });
const recharge = (reqId: string) => ({ reqId, type: "RECHARGE", orderNo: reqId, amount: "100.00" });
const refund = (of: string) => ({ reqId: `refund:${of}`, type: "REFUND", refReqId: of, amount: "40.00" });
const hold = (reqId: string, point: number, more = {}) => ({ reqId, type: "HOLD", point, ...more });

/** `soon` passes while no scheduler runs. */
export function stories(soon: number): Record<string, Story> {
  const nextYear = soon + 365 * 86_400_000;
  return {
    "refund-pending": { late: [refund("p")], after: [recharge("p")], balance: 60 },
    "refund-exhausted": { early: [refund("x")], after: [recharge("x")], balance: 60 },
    "refund-overtaken": { early: [refund("o")], late: [recharge("o")], balance: 60 },
    "refund-later": { early: [recharge("l")], after: [refund("l"), recharge("l")], balance: 60 },
    short: { late: [{ reqId: "s", type: "DEDUCT", point: 30 }], after: [add("s+", 50)], balance: 20 },
    failed: { early: [add("f", 9)], balance: 9 },
    invalid: {
      early: [{ ...recharge("i"), type: "CHARGING", payMethod: "SHELLS" }, add("i+", 1)],
      balance: 1,
    },
    delayed: { late: [add("d", 88, { deliverAt: soon })], balance: 88 },
    cancelled: {
      late: [add("c", 88, { deliverAt: nextYear }), add("c+", 2)],
      after: [{ reqId: "c-", type: "CANCEL", refReqId: "c" }],
      balance: 2,
    },
    expiring: {
      late: [add("e", 100, { expiresAt: soon }), add("e+", 50), { reqId: "e-", type: "DEDUCT", point: 30 }],
      balance: 50,
    },
    "hold-open": {
      late: [add("h+", 100), hold("h", 60)],
      after: [{ reqId: "h-", type: "CAPTURE", refReqId: "h", point: 25 }],
      balance: 75,
    },
    "hold-lapsing": { late: [add("j+", 100), hold("j", 60, { releaseAt: soon })], balance: 100 },
    "capture-first": {
      late: [add("k+", 100), { reqId: "k-", type: "CAPTURE", refReqId: "k", point: 10 }],
      after: [hold("k", 40)],
      balance: 90,
    },
    timer: {
      late: [add("t+", 3), { reqId: "t", type: "TIMER", topic: "order.close", deliverAt: soon }],
      balance: 3,
    },
  };
}
