import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTakeoverDecoder } from "@points-ledger/events";
import { Command } from "commander";
import { afterAll, expect, test } from "vitest";
import { eventLines } from "./event-lines.js";
import { Faults } from "./faults.js";
import { takingFile } from "./options.js";
import { readFile } from "./read-file.js";
import { Repeats } from "./repeats.js";

const folder = mkdtempSync(join(tmpdir(), "points-files-"));
afterAll(() => rmSync(folder, { recursive: true }));

async function read(content, options = {}) {
  const path = join(folder, "file");
  writeFileSync(path, content);
  const events = [];
  const faults = new Faults();
  const repeats = new Repeats(faults);
  const kind = eventLines({ TIME_ZONE: "Asia/Shanghai" }, "required");
  for await (const page of readFile(path, options, kind, faults))
    for (const line of page) if (!repeats.check(line)) events.push(line.event);
  return events;
}

const HEADER = "type,reqId,userId,point,expiresAt,note";
const CLEAN = `${HEADER}\nADD,a,1874840000000000123,1250,2027-03-31,补偿\nADD,b,007,5,,\n`;
const EVENTS = [
  {
    type: "ADD",
    reqId: "a",
    userId: "1874840000000000123",
    point: 1250,
    expiresAt: Date.parse("2027-04-01T00:00:00+08:00"),
    note: "补偿",
  },
  { type: "ADD", reqId: "b", userId: "007", point: 5 },
];
const GBK = Buffer.from(CLEAN.replace("补偿", "\xb2\xb9\xb3\xa5"), "latin1");
const UTF_16 = Buffer.from(`\uFEFF${CLEAN.replaceAll(",", "\t")}`, "utf16le");
const pairs = (object) => new Map(Object.entries(object));

test.each([
  ["as it is", CLEAN],
  ["Excel's CSV UTF-8", `\uFEFF${CLEAN.replaceAll("\n", "\r\n").replace("2027-03-31", "2027/3/31")}`],
  ["an old Mac's line ends, and none at the end", CLEAN.trim().replaceAll("\n", "\r")],
  ["semicolons", CLEAN.replaceAll(",", ";").replace("1250", "1250,00")],
  ["the mysql client's", CLEAN.replace(",,", ",NULL,\\N").replaceAll(",", "\t")],
  ["every cell quoted", CLEAN.replace(/[^,\n]+/g, '"$&"')],
  ["empty rows and columns", `\n,,,\n${CLEAN.replaceAll("\n", ",,\n\n")},,,,,,,\n`],
  ["headers in capitals", CLEAN.replace(HEADER, HEADER.toUpperCase())],
  ["spaces", CLEAN.replaceAll(",", " , ")],
  ["thousands, and a Chinese date", CLEAN.replace("1250", '"1,250"').replace("2027-03-31", "2027年3月31日")],
  ["a time with no seconds", CLEAN.replace("2027-03-31", "2027/4/1 0:00")],
  ["ids that were kept as text", CLEAN.replace("007", '="007"').replace("187", "'187")],
  ["GBK", GBK, { encoding: "gbk" }],
  ["Excel's Unicode Text", UTF_16, { encoding: "utf-16le" }],
  ["Excel's line that names the separator", `\uFEFFsep=;\r\n${CLEAN.replaceAll(",", ";")}`],
  ["a separator that only that line shows", `sep=|\n${CLEAN.replaceAll(",", "|")}`],
  ["a footer, with blank lines after it", `${CLEAN}\nTotal,1255\n,,,\n\n`, { footerLines: 1 }],
  ["a title", `Spring gift\n\n${CLEAN}`, { headerLine: 3 }],
  [
    "other headers",
    "用户,batch,积分,expiresAt,note,phone\n1874840000000000123,a,1250,2027-03-31,补偿,1\n007,b,5,,,2",
    {
      map: pairs({ 用户: "userId", 积分: "point" }),
      ignore: ["phone", "batch"],
      set: pairs({ type: "ADD", reqId: "{batch}" }),
    },
  ],
  [
    "JSON Lines",
    '{"type":"ADD","reqId":"a","uid":1874840000000000123,"point":1250,"expiresAt":"2027/3/31","note":"补偿"}\r\n\r\n' +
      '{"type":"ADD","reqId":"b","uid":"007","point":5,"note":null,"ours":1}',
    { map: pairs({ uid: "userId" }) },
  ],
])("reads %s", async (_, content, options?) => {
  expect(await read(content, options)).toEqual(EVENTS);
});

const rows = (...lines) => [HEADER, ...lines].join("\n");

test.each([
  [CLEAN.replace("userId", "user_id"), 'line 1: unknown column "user_id": add --map user_id=userId'],
  [`Spring gift\n${CLEAN}`, "--header-line"],
  [GBK, "--encoding gbk"],
  [UTF_16, "utf-16le"],
  [Buffer.from("504b030414000600", "hex"), "workbook"],
  ['[\n  {"type": "ADD"}\n]', "one JSON array"],
  ['{\n  "type": "ADD"\n}', "one whole object on each line"],
  [rows("ADD,a,1.87484E+18,5,,"), 'line 2: userId "1.87484E+18" has been turned into a number'],
  ['{"type":"ADD","reqId":"a","userId":"1.87484E+18","point":5}', "has lost digits"],
  [rows("ADD,a,1874840000000010000,5,,", "ADD,b,1874840000000020000,5,,"), "has rounded them"],
  [rows("ADD,a,42.0,5,,"), "formatted as a number"],
  [rows("ADD,a,７,5,,"), "full-width"],
  [rows("ADD,a,7,5,46477,"), "count of days"],
  [rows("ADD,a,#N/A,5,,"), "a spreadsheet's error"],
  [rows("ADD,a,合计,5,,"), "row of totals"],
  [rows("ADD,a,7,1.000,,"), "thousands or decimals"],
  [rows("ADD,a,7,5,3/4/2027,"), "the day or the month first"],
  [rows("ADD,a,7,5"), "line 2: it has 4 cells, and the header has 6"],
  [rows("ADD,a,7,5,,one, two"), "it has 7 cells"],
  [`${HEADER},\nADD,a,7,5,,,x`, "column 7 has no header"],
  [rows("ADD,a,7,5,,", HEADER), "line 3: it repeats the header"],
  [rows('ADD,a,7,5,,"two\nlines"', "ADD,b,7,-1,,"), "line 4: point must be"],
  [rows("ADD,a,7,5,,", 'ADD,b,7,5,,"open', "ADD,c,7,5,,"), 'line 3: a cell begins with a "'],
  [rows('ADD,a,7,5,,"open', 'ADD,b,7,5,,shut"'), 'line 2: a cell begins with a "'],
  [rows("ADD,a,7,5,,", `ADD,b,7,5,,${"x".repeat(70_000)}`), "line 3: it is longer than the limit"],
  [rows("ADD,a,7,5,,", "ADD,a,7,6,,"), "line 3: reqId a is also on line 2"],
  ["type,reqId,userId,orderNo,amount\nRECHARGE,a,7,o,5\nRECHARGE,b,7,o,6", "RECHARGE:o is also on line 2"],
  ["type,userId,point\nADD,7,5", "--set 'reqId="],
  ...["NA", "N/A", "null", "None", "nan", "NaN", "-"].map((user) => [
    rows(`ADD,a,${user},5,,`),
    `line 2: userId "${user}" stands for no value`,
  ]),
  ["type,reqId,userId,orderNo,amount\nRECHARGE,a,7,N/A,5", 'orderNo "N/A" stands for no value'],
  [rows("ADD,a,NULL,5,NULL,"), "line 2: userId is NULL"],
  [rows("ADD,a,7,5,,", "Total,5"), "add --footer-lines"],
  [rows("Total,,,5,,"), "row of totals"],
  ["", "no lines of data"],
  [`${HEADER}\n,,,,,\n`, "no lines of data"],
])("names the fault (%#)", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("a field that is both a column and set, and an option that names no field, are refused", async () => {
  await expect(read(CLEAN, { set: pairs({ point: "1" }) })).rejects.toThrow("point is given twice");
  await expect(read(CLEAN, { set: pairs({ points: "1" }) })).rejects.toThrow("points is not a field");
});

test("characters, line ends and quoted cells may lie across the pieces in which a file is read", async () => {
  const lines = Array.from({ length: 9_000 }, (_, index) => `ADD,r${index},7,5,,"补偿\r\n${index}"`);
  const events = await read([HEADER, ...lines].join("\r\n"));
  expect(events.map(({ note }) => note)).toEqual(lines.map((_, index) => `补偿\n${index}`));
  await expect(read([HEADER, ...lines, "ADD,z,7,x,,"].join("\r\n"))).rejects.toThrow("line 18002:");
});

/** The options, as the command line gives them. */
const flags = (...words) =>
  takingFile(new Command().exitOverride(), "")
    .parse(["-", ...words], { from: "user" })
    .opts();

test("an id that reads like no value is taken if it is written as text, and is checked where --set makes a user of it", async () => {
  expect(await read(rows('ADD,a,="nan",5,,'))).toMatchObject([{ userId: "nan" }]);
  const options = flags("--ignore", "who", "--set", "userId={who}");
  await expect(read("type,reqId,point,who\nADD,a,5,None", options)).rejects.toThrow("stands for no value");
});

const PAID = [
  { userId: "oUp-8x", orderNo: "0042", amount: "30.5", occurredAt: Date.parse("2026-07-31T21:59:20+08:00") },
  { userId: "oUp-9y", orderNo: "0044", amount: "8", occurredAt: Date.parse("2026-07-31T23:00:01+08:00") },
];
const AS_RECHARGES = ["--set", "type=RECHARGE", "--set", "reqId=bill-{orderNo}", "--ignore", "*"];

test("a provider's bill: backticks, refunds among the payments, and totals at the end", async () => {
  const bill = [
    "交易时间,商户号,商户订单号,用户标识,交易状态,订单金额,备注",
    "`2026-07-31 21:59:20,`1900,`0042,`oUp-8x,`SUCCESS,`30.50,`",
    "`2026-07-31 22:10:00,`1900,`0041,`-,`REFUND,`-5.00,`",
    "`2026-07-31 23:00:01,`1900,`0044,`oUp-9y,`SUCCESS,`8.00,`",
    "总交易单数,总金额",
    "`3,`33.50",
    "",
  ].join("\r\n");
  const map = ["--map", "交易时间=occurredAt,商户订单号=orderNo,用户标识=userId,订单金额=amount"];
  const readWhere = (...conditions) =>
    read(
      bill,
      flags(...AS_RECHARGES, ...map, "--footer-lines", "2", ...conditions.flatMap((one) => ["--where", one])),
    );
  expect(JSON.parse(JSON.stringify(await readWhere("交易状态=SUCCESS")))).toMatchObject(PAID);
  expect(await readWhere("商户订单号=0041", "商户订单号=0044", "交易状态=SUCCESS")).toMatchObject([
    { orderNo: "0044" },
  ]);
  await expect(readWhere("交易状态=PAID")).rejects.toThrow("--where takes none");
  await expect(readWhere("状态=SUCCESS")).rejects.toThrow(
    '--where names "状态", and there is no such column',
  );
});

test("a bill in GBK, with comment lines above and below", async () => {
  const [comment, kind, payment, refund] = [
    "#\xd5\xcb\xb5\xa5",
    "\xc0\xe0\xd0\xcd",
    "\xbd\xbb\xd2\xd7",
    "\xcd\xcb\xbf\xee",
  ];
  const bill = [
    `${comment}: "1,2`,
    "#-----",
    `orderNo,${kind},userId,amount,occurredAt`,
    `0042\t,${payment}\t,oUp-8x\t,30.50,2026-07-31 21:59:20`,
    `0042\t,${refund}\t,oUp-8x\t,-5.00,2026-07-31 22:00:00`,
    `0044\t,${payment}\t,oUp-9y\t,8.00,2026-07-31 23:00:01`,
    "#-----",
    `${comment}: 3`,
  ].join("\n");
  const options = flags(
    ...AS_RECHARGES,
    ..."--encoding gbk --header-line 3 --footer-lines 2 --where 类型=交易".split(" "),
  );
  expect(JSON.parse(JSON.stringify(await read(Buffer.from(bill, "latin1"), options)))).toMatchObject(PAID);
});

test("--where picks JSON lines too, and a footer may lie across the pieces of a file", async () => {
  const lines = Array.from({ length: 3_000 }, (_, index) =>
    JSON.stringify({ type: "ADD", reqId: index, userId: 7, point: 5, odd: index % 2 }),
  );
  const events = await read(lines.join("\n"), flags("--where", "odd=1", "--footer-lines", "2000"));
  expect([events.length, events.at(-1).reqId]).toEqual([500, "999"]);
});

test.each([
  ["2026-07-31 21:59:20.110 -0700", undefined, "2026-08-01T04:59:20.110Z"],
  ["2026-07-31 21:59:20.110000 UTC", undefined, "2026-07-31T21:59:20.110Z"],
  ["2026/7/31 9:59:20 PM", undefined, "2026-07-31T21:59:20+08:00"],
  ["13 Jul 2026 21:59:20", undefined, "2026-07-13T21:59:20+08:00"],
  ["21.12.2018 10:20", "dd.MM.yyyy HH:mm", "2018-12-21T10:20+08:00"],
  ["21.12.2018 10:20", "DD.MM.YYYY", "2018-12-21T10:20+08:00"],
  ["3.4.2027", "%d.%m.%Y %H:%M", "2027-04-04T00:00+08:00"],
  ["3/4/27 12:05 AM", "M/d/yy h:mm a", "2027-03-04T00:05+08:00"],
  ["21-DEC-2018", "dd-MMM-yyyy", "2018-12-22T00:00+08:00"],
  ["20181221102005", "yyyyMMddHHmmss", "2018-12-21T10:20:05+08:00"],
  ["2018-12-21T10:20:05Z", "dd.MM.yyyy", "2018-12-21T10:20:05Z"],
])("reads %s as a last moment, with the format %s", async (text, format, time) => {
  const [event] = await read(rows(`ADD,a,7,5,${text},`), format ? flags("--date-format", format) : {});
  expect(event.expiresAt).toBe(Date.parse(time));
});

test("a date that does not fit --date-format is named", async () => {
  const options = flags("--date-format", "MM.dd.yyyy");
  await expect(read(rows("ADD,a,7,5,21.12.2018,"), options)).rejects.toThrow('"21.12.2018" does not fit');
  await expect(read(rows("ADD,a,7,5,02.30.2018,"), options)).rejects.toThrow("line 2: expiresAt");
});

test.each(["userId\tbalance\n7\tNULL", "userId,balance,expiresAt\n7,\\N,\\N", '{"userId":7,"balance":null}'])(
  "a NULL balance is called that (%#)",
  async (content) => {
    const path = join(folder, "balances");
    writeFileSync(path, content);
    const kind = { ...createTakeoverDecoder({ TIME_ZONE: "UTC" }), refusesOtherKeys: true };
    const pages = readFile(path, {}, kind, new Faults());
    await expect(pages.next().then(() => pages.next())).rejects.toThrow(/^line \d: balance is NULL: /);
  },
);
