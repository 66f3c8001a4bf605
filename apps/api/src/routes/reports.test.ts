import { schedulerOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { apiOf, bearer } from "../testing/running-api.js";

test("a report comes as JSON or CSV, is closed by the scheduler, and names what is wrong with a period", async () => {
  const site = await createSite();
  const api = await apiOf(site);
  const goTo = (time: string) => site.context.jump(Date.parse(`${time}+08:00`) - site.context.clock());
  goTo("2031-03-31T23:00");
  const order = { reqId: "a", orderNo: "a", userId: "u", amount: 30, payMethod: "CARD", stationId: "西湖站" };
  await api.post("events", { type: "CHARGING", ...order });
  await api.post("events", { type: "DEDUCT", reqId: "b", userId: "u", point: 12 });

  const march = "reports?from=2031-03-01&to=2031-03-31";
  const figures = { opening: 0, earned: 30, redeemed: -12, closing: 18 };
  const report = { by: "day", ...figures, rows: [{ key: "2031-03-31", ...figures }] };
  expect((await api.get(march)).body).toMatchObject({ ...report, closed: false });
  goTo("2031-04-01T00:01");
  await schedulerOf(site);
  await expect.poll(async () => (await api.get(march)).body).toMatchObject({ ...report, closed: true });

  for (const [query, accept] of [
    ["&format=csv", "*/*"],
    ["", "text/csv"],
  ]) {
    const headers = { ...bearer("read"), accept };
    const csv = await fetch(`${api.url}/v1/${march}&by=station${query}`, { headers });
    expect(csv.headers.get("content-type")).toBe("text/csv; charset=utf-8");
    expect(Buffer.from(await csv.arrayBuffer()).toString()).toMatch(/^\uFEFFstation,.*\r\n西湖站,,0,30,/);
  }

  for (const [query, message] of [
    ["from=2031-03-01", "to: must be a day such as 2027-01-31"],
    ["from=2031-02-30&to=2031-03-01", "from: must be a day such as 2027-01-31"],
    ["from=2031-03-02&to=2031-03-01", "to: must not be before from"],
    ["from=2031-03-01&to=2031-03-01&by=user", "by: must be one of day, rule, station, category, type"],
  ])
    expect(await api.get(`reports?${query}`)).toEqual({
      status: 400,
      body: { code: "bad_request", message },
    });
});
