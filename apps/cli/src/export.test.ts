import { callPoints } from "@points-ledger/test-kit/call-points";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { createSite } from "@points-ledger/test-kit/site";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";

test("export prints CSV that a spreadsheet leaves alone, and JSON Lines that are exact", async () => {
  const site = await createSite();
  const intake = await site.openIntake();
  const userId = "1234567890123456789";
  const charge = { type: "CHARGING", reqId: "=1+1", orderNo: "007", userId, amount: 30.5, payMethod: "CARD" };
  for (const event of [
    { ...charge, stationId: '西湖站;"A"' },
    { type: "DEDUCT", reqId: "-1", userId, point: 4 },
    { type: "FREEZE", reqId: "f", userId, note: "fraud" },
  ])
    await intake.submit({ via: "queue", bytes: bytesOf(event) });
  const run = (options: string) => callPoints(`export ${options}`.split(" "), site.env);

  const [csv, json, empty] = await Promise.all([
    run("entries --csv"),
    run("balances --json"),
    run("expiries --csv"),
  ]);
  expect(csv.stdout).toMatch(/^\uFEFFuserId,seq,.*\r\n/);
  expect(parse(csv.stdout, { bom: true, columns: true })).toMatchObject([
    { userId: `'${userId}`, reqId: "'=1+1", orderNo: "'007", amount: "30.5", stationId: '西湖站;"A"' },
    { reqId: "'-1", change: "-4", balance: "26", orderNo: "" },
    { type: "FREEZE", change: "0" },
  ]);
  expect(json).toMatchObject({ code: 0, stderr: "Exported 1 row.\n" });
  expect(JSON.parse(json.stdout)).toMatchObject({
    userId,
    balance: 26,
    held: 0,
    pending: 0,
    status: "frozen",
    seq: 3,
  });
  expect(empty.stdout).toBe("\uFEFFuserId,points,expiresAt\r\n");
});

test.each([
  ["entries", "add --csv for a spreadsheet, or --json for a program"],
  ["entries --csv --type ADD,SPEND", "--type must be among"],
  ["expiries --csv --from 2027-03-02 --to 2027-03-01", "--to must not be before from"],
  ["balances --csv --to 2027-03-01", "unknown option '--to'"],
])("export %s is a wrong call", async (options, message) => {
  const refused = await callPoints(`export ${options}`.split(" "), {});
  expect(refused).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});
