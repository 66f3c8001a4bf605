// A batch holds all its users' locks while it reads, so one read for each user would hold up a thousand of them.
import { times } from "@points-ledger/test-kit/events";
import { expect, test } from "vitest";
import { MemoryLedger, postingOf, START } from "../testing/memory-ledger.js";
import {
  add,
  cancel,
  capture,
  charging,
  deduct,
  hold,
  http,
  ofOrder,
  PLAIN,
  refund,
  refundOrder,
  release,
} from "../testing/stories.js";

/** Every user has the same story. Its last batch is the one that is counted. */
function pausesFor(users, batches) {
  const ledger = new MemoryLedger(PLAIN);
  let steps = 0;
  for (const batch of batches) {
    const postings = batch.flatMap(({ refReqId, orderNo, ...fields }) => {
      steps++;
      return times(users, (user) =>
        postingOf({
          ...fields,
          reqId: `${user}-${fields.reqId ?? steps}`,
          userId: fields.type === "CANCEL" ? undefined : `u${user}`,
          refReqId: refReqId && `${user}-${refReqId}`,
          orderNo: orderNo && `${user}-${orderNo}`,
        }),
      );
    });
    ledger.pauses = 0;
    ledger.now += 1_001;
    ledger.post(postings);
  }
  return ledger.pauses;
}

const waitsForEver = refund(99);

test.each([
  [
    "refunds of earlier events",
    [
      [charging(9), deduct(1)],
      [refund(2), refundOrder()],
    ],
  ],
  ["a refund, and then its target", [[refund(2), add(5)]]],
  ["a capture, and then its hold", [[add(9), capture(3, 1), hold(5)]]],
  ["the target of a refund that waits", [[refund(2)], [add(5)]]],
  ["the order of a refund that waits", [[refundOrder()], [charging(9)]]],
  ["the hold of a capture that waits", [[add(9), capture(3, 1)], [hold(5)]]],
  ["a hold that was released first", [[add(9), release(3)], [hold(5)]]],
  ["a capture that comes early, while something else waits", [[waitsForEver], [capture(98, 1)]]],
  ["a release that comes early, while something else waits", [[waitsForEver], [release(98)]]],
  [
    "an order's capture, while something else waits",
    [[waitsForEver, add(9), hold(5, ofOrder)], [capture(3, 1)]],
  ],
  ["the cancel of what a refund waits for", [[refund(98)], [cancel(98)]]],
  ["a refund of a whole order, and then its charge", [[add(1, ofOrder)], [refundOrder(), charging(9)]]],
  ["a checkout that is sent again", [[add(9), http(deduct(1))], [http(deduct(1, { reqId: 2 }))]]],
  ["the refund of an order's second reqId", [[charging(9), charging(9)], [refund(2)]]],
  [
    "the capture of a hold that has lapsed",
    [[add(9), hold(5, { releaseAt: START + 1_500 })], [capture(2, 1)]],
  ],
  ["an order's second reqId, sent again", [[charging(9), charging(9)], [charging(9, { reqId: 2 })]]],
])("a batch reads as often for twenty users as for two: %s", (_, batches) => {
  expect(pausesFor(20, batches)).toBe(pausesFor(2, batches));
});
