import { readable, unreadable } from "@points-ledger/test-kit/wire-cases";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  createDecoder,
  createTakeoverDecoder,
  encode,
  InvalidEventError,
  meaningOf,
  newReqId,
  readObject,
  readTime,
} from "./index.js";

const decoder = createDecoder({ TYPE_CODES: { ADD: 1, DEDUCT: 2 }, TIME_ZONE: "Asia/Shanghai" });
const decode = (fields) =>
  decoder.decode(Buffer.from(JSON.stringify({ reqId: "r", userId: "u", ...fields })));

test.each(readable)("reads $kind", ({ body, userId, point }) => {
  expect(decoder.decode(Buffer.from(body))).toMatchObject({ type: "ADD", userId, point });
});

test.each(unreadable)("refuses $kind, naming $blames", ({ body, blames }) => {
  expect(() => decoder.decode(Buffer.from(body))).toThrow(InvalidEventError);
  expect(() => decoder.decode(Buffer.from(body))).toThrow(blames);
});

test("the limits themselves are allowed", () => {
  const deep = JSON.parse("[".repeat(15) + "]".repeat(15));
  const event = { type: 1, reqId: "😀".repeat(200), userId: "车".repeat(64), point: 1e9 };
  expect(decode({ ...event, deep })).toMatchObject({ ...event, type: "ADD" });
  expect(() => decode({ ...event, reqId: "😀".repeat(201) })).toThrow("reqId");
  expect(() => decode({ ...event, userId: "车".repeat(65) })).toThrow("userId");
});

test("with no TYPE_CODES, a numeric type is invalid, and the error says what to do", () => {
  const unset = createDecoder({ TIME_ZONE: "UTC" });
  for (const type of [1, "2", -1])
    expect(() => unset.read({ type, reqId: "r", userId: "u", point: 1 })).toThrow(/set TYPE_CODES.*replay/);
});

test.each([
  [
    { type: "VERIFY", occurredAt: "1970-01-01T00:00:00.740Z" },
    "occurredAt must be a time from the year 2000 on",
  ],
  [{ type: "VERIFY", occurredAt: 946_684_799_999 }, "year 2000"],
  [{ type: "VERIFY", deliverAt: "1999-12-31 23:59:59" }, "year 2000"],
  [{ type: "REFUND", orderNo: "o", point: 5 }, "needs refType"],
  [{ type: "REFUND", orderNo: "o", point: 5, refType: "REFUND" }, "refType must be one of"],
])("%j is invalid", (event, message) => {
  expect(() => decoder.read({ reqId: "r", userId: "u", ...event })).toThrow(message);
});

test.each([
  [{ type: "ADD", point: 1, expiresAt: "2027-01-31" }, { expiresAt: Date.parse("2027-02-01T00:00+08:00") }],
  [
    { type: "ADD", point: 1, expiresAt: "2027-01-31 00:00:00" },
    { expiresAt: Date.parse("2027-01-31T00:00+08:00") },
  ],
  [{ type: "VERIFY", deliverAt: "2027-01-31" }, { deliverAt: Date.parse("2027-01-31T00:00+08:00") }],
  [{ type: "RECHARGE", orderNo: "o", amount: 114.99999999999999 }, { amount: "115" }],
  [{ type: "RECHARGE", orderNo: "o", amount: 0.3 - 0.1 - 0.2 }, { amount: "0" }],
  [{ type: "RECHARGE", orderNo: "o", amount: "32.456789" }, { amount: "32.456789" }],
])("%j reads as %j", (event, fields) => {
  expect(decoder.read({ reqId: "r", userId: "u", ...event })).toMatchObject(fields);
});

test("TYPE_CODES remaps the numbers, and only those", () => {
  const swapped = createDecoder({ TYPE_CODES: { ADD: 0, DEDUCT: 1 }, TIME_ZONE: "UTC" });
  const typeOf = (type) =>
    swapped.decode(Buffer.from(JSON.stringify({ reqId: "r", userId: 1, point: 1, type }))).type;
  expect([0, 1, "ADD"].map(typeOf)).toEqual(["ADD", "DEDUCT", "ADD"]);
  expect(() => typeOf(2)).toThrow("type");
});

describe("times", () => {
  test.each([
    ["2026-01-31T00:00:00.000Z", 0],
    ["2026-01-31T08:00:00+08:00", 0],
    ["2026-01-31T08:00:00.000+0800", 0],
    ["2026-01-31T08:00:00+08:00[Asia/Shanghai]", 0],
    ["20260131T000000Z", 0],
    ["2026-01-31T08:00", 0],
    ["2026-01-31 08:00:00", 0],
    ["2026-01-31 08:00:00.123456789", 123],
    ["2026-01-31", -8 * 3_600_000],
    [1769817600000, 0],
    ["1769817600000", 0],
  ])("reads %s", (occurredAt, offset) => {
    expect(decode({ type: "VERIFY", occurredAt }).occurredAt).toBe(Date.UTC(2026, 0, 31) + offset);
  });

  test.each([
    0,
    -1,
    1769817600,
    1769817600000000,
    20260131080000,
    "2026",
    "08:00",
    "2026-02-30T00:00:00.000Z",
    "31/01/2026",
    true,
  ])("refuses %s", (occurredAt) =>
    expect(() => decode({ type: "VERIFY", occurredAt })).toThrow("occurredAt"),
  );
});

test.each([
  [{ type: "RECHARGE", amount: 1 }, "orderNo is required"],
  [{ type: "RECHARGE", orderNo: 1, amount: -0.01 }, "amount"],
  [{ type: "RECHARGE", orderNo: 1, amount: "1,000.00" }, "amount"],
  [{ type: "CHARGING", orderNo: 1, amount: 1 }, "payMethod is required"],
  [{ type: "CHARGING", orderNo: 1, amount: 1, payMethod: "CARD", kwh: "much" }, "kwh"],
  [{ type: "INVITE", userId: 7, inviteeId: "7" }, "inviteeId"],
  [{ type: "REFUND", all: true }, "refReqId or orderNo"],
  [{ type: "REFUND", orderNo: 1 }, "exactly one of"],
  [{ type: "REFUND", orderNo: 1, all: false }, "exactly one of"],
  [{ type: "REFUND", orderNo: 1, amount: 1, point: 1 }, "exactly one of"],
  [{ type: "TIMER", topic: "t" }, "deliverAt is required"],
  [{ type: "TIMER", topic: "题".repeat(86), deliverAt: 1769817600000 }, "topic must be at most 255 bytes"],
  [{ type: "CANCEL" }, "refReqId is required"],
  [{ type: "CANCEL", refReqId: "r" }, "refReqId must differ"],
])("refuses %j", (fields, message) => expect(() => decode(fields)).toThrow(message));

describe("meaning", () => {
  const meaning = (body) => meaningOf(decoder.decode(Buffer.from(body)));
  const charging = '"reqId":"r","type":"CHARGING","userId":1,"orderNo":9,"amount":10.5';
  const timer = (payload) =>
    `{"reqId":"r","type":"TIMER","topic":"t","deliverAt":"2030-01-01","payload":${payload}}`;

  test("ignores spelling, times, notes and unknown fields", () => {
    const other =
      '{"payMethod":"card","amount":"1.050E1","orderNo":"9","userId":"1","type":"charging","reqId":"r","note":"n","occurredAt":"2026-01-01","x":1}';
    expect(meaning(other)).toEqual(meaning(`{${charging},"payMethod":"CARD"}`));
    expect(meaning(timer('{"a":1.0,"b":[2]}'))).toEqual(meaning(timer('{"b":[2],"a":1}')));
  });

  test("tells the type's own fields apart, to the last digit", () => {
    expect(meaning(`{${charging},"payMethod":"CARD","kwh":1}`)).not.toEqual(
      meaning(`{${charging},"payMethod":"CARD"}`),
    );
    expect(meaning(timer("9007199254740993"))).not.toEqual(meaning(timer("9007199254740992")));
  });

  test("is spelled as it is stored", () => {
    expect(meaning(`{${charging},"payMethod":"CARD"}`).terms).toBe(
      '{"orderNo":"9","amount":"10.5","payMethod":"CARD"}',
    );
  });

  test("a timer's payload keeps its digits, order and spaces", () => {
    const payload = '{"z":9007199254740993,"a":" x ","n":null}';
    expect(decoder.decode(Buffer.from(timer(payload))).payload).toBe(payload);
  });
});

test("labels are whatever can be read of a bad message", () => {
  expect(decoder.label(Buffer.from('{"reqId":"r","type":9,"userId":7,"point":5}'))).toEqual({
    reqId: "r",
    userId: "7",
    point: 5,
  });
  expect(decoder.label(Buffer.from("{"))).toEqual({});
});

describe("encode", () => {
  const event = { reqId: "r", type: "ADD", userId: 9007199254740993n, point: 1 };

  test("keeps a bigint, and stamps occurredAt only if it is absent", () => {
    expect(decoder.decode(encode(event, 1769817600000).bytes)).toMatchObject({
      userId: "9007199254740993",
      occurredAt: 1769817600000,
    });
    expect(decoder.decode(encode({ ...event, occurredAt: new Date(1e12) }, 2e12).bytes).occurredAt).toBe(
      1e12,
    );
  });

  test("its object gets the verdict that its bytes will get", () => {
    const verdict = (read) => {
      try {
        return read();
      } catch (error) {
        return error.message;
      }
    };
    const value = fc.oneof(
      fc.nat(99),
      fc.double({ min: -1e15, max: 1e15, noNaN: true }),
      fc.string({ unit: "binary", maxLength: 4 }),
      fc.constantFrom(undefined, true, " 7 ", "\ud800", 1e-7, -0, 1769817600000),
    );
    const optional = {
      userId: value,
      point: value,
      amount: value,
      orderNo: value,
      note: value,
      deliverAt: value,
    };
    const events = fc.record(
      { type: fc.constantFrom(1, "recharge"), ...optional },
      { requiredKeys: ["type"] },
    );
    const property = fc.property(events, (fields) => {
      const { bytes, object } = encode({ reqId: "r", userId: 1, point: 1, ...fields }, 1e12);
      expect(verdict(() => decoder.read(object))).toEqual(verdict(() => decoder.decode(bytes)));
    });
    fc.assert(property, { seed: 1, numRuns: 1_000 });
    expect(() => encode({ note: "x".repeat(65_536) }, 0)).toThrow("64 KiB");
  });

  test.each([{ deliverAt: new Date("soon") }, { kwh: Number.NaN }, { userId: 2 ** 53 + 2 }])(
    "refuses to lose %o",
    (fields) => {
      expect(() => encode({ ...event, ...fields }, 0)).toThrow(Object.keys(fields)[0]);
    },
  );
});

test("newReqId is prefix, UUID and time", () => {
  expect(newReqId("PAY")).toMatch(/^PAY[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}20\d{15}$/);
  expect(newReqId("PAY")).not.toBe(newReqId("PAY"));
});

test.each([
  [
    '{"userId":9007199254740993,"balance":"-40"}',
    { kind: "balance", userId: "9007199254740993", balance: -40 },
  ],
  ['{"userId":1,"balance":5,"expiresAt":"2027-03-31"}', { expiresAt: Date.UTC(2027, 3, 1) }],
  ['{"reqId":"old","userId":null}', { kind: "reqId", reqId: "old" }],
  ['{"type":"verify","userId":1,"point":3}', { kind: "paid", point: 3, hasReqId: false }],
  ['{"userId":1}', "a line needs"],
  ['{"userId":1,"balance":1.5}', "balance must be"],
  ['{"userId":1,"balance":-1,"expiresAt":"2027-03-31"}', "must be from 0"],
  ['{"userId":1,"balance":1,"reqId":"old"}', "reqId has no meaning for a balance"],
  ['{"reqId":"old","userId":1,"point":3}', "userId has no meaning"],
  ['{"type":"ADD","userId":1,"point":3}', "occurredAt is required"],
  ['{"type":"VERIFY","userId":1}', "point is required"],
])("the takeover line %s", (text, expected) => {
  const read = () => createTakeoverDecoder({ TIME_ZONE: "UTC" }).read(readObject(Buffer.from(text)));
  if (typeof expected === "string") expect(read).toThrow(expected);
  else expect(read()).toMatchObject(expected);
});

test.each([
  ["2027-03-13 23:59:59.123456", "2027-03-14T04:59:59.123Z"],
  ["2027-03-14 01:00", "2027-03-14T06:00:00.000Z"],
  ["2027-03-14 12:00", "2027-03-14T16:00:00.000Z"],
  ["2027-03-15T00:00:01", "2027-03-15T04:00:01.000Z"],
  ["2027-02-30 12:00", undefined],
])("the local time %s, around a change of the clocks", (text, instant) => {
  expect(readTime(text, "America/New_York")).toBe(instant && Date.parse(instant));
});
