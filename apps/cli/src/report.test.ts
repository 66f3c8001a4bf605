import { callPoints } from "@points-ledger/test-kit/call-points";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";

test("report prints a table or CSV, and names a wrong day", async () => {
  const site = await createSite();
  const intake = await site.openIntake();
  const charge = { type: "CHARGING", reqId: "a", orderNo: "a", userId: "u", amount: 30, payMethod: "CARD" };
  await intake.submit({ via: "queue", bytes: bytesOf({ ...charge, stationId: "=西湖站" }) });
  const report = (options: string) => callPoints(`report --to 2999-01-01 ${options}`.split(" "), site.env);

  const [table, csv, wrong] = await Promise.all([
    report("--from 2000-01-01 --by type"),
    report("--from 2000-01-01 --by station --csv"),
    report("--from 2027-02-30"),
  ]);
  expect(table.stdout).toMatch(
    /^TYPE +OPENING .* TAKEN BACK .*\nCHARGING +0 +30 .*\n\(total\) .* 30\n\n.*not closed/,
  );
  expect(csv.stdout).toMatch(
    /^\uFEFFstation,opening,.*\r\n'=西湖站,,0,30,0,0,0,0,0,\r\n\(total\),0,.*,30\r\n$/,
  );
  expect(wrong).toMatchObject({ code: 2, stderr: "points: --from must be a day such as 2027-01-31\n" });
});
