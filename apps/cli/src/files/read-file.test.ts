import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { eventLines } from "./event-lines.js";
import { Faults } from "./faults.js";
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
