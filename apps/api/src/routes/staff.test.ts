import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { consume } from "../testing/failed-rows.js";
import { apiOf } from "../testing/running-api.js";

const NONE = { adjustments: 0, given: 0, taken: 0, freezes: 0, unfreezes: 0, closings: 0 };

test("changes by hand are listed by person and day of TIME_ZONE, with totals, a page at a time", async () => {
  const site = await createSite({ TIME_ZONE: "Europe/Berlin" });
  const api = await apiOf(site);
  const { clock, jump } = site.context;
  let sent = 0;
  const event = (type: string, point?: number) => ({
    type,
    reqId: `r${++sent}`,
    userId: "u",
    point,
    note: "why",
  });
  const post = (token: "support" | "operate", type: string, point?: number) =>
    api.post("events", event(type, point), token);

  // The clocks go forward on this day, so it ends at 22:00 UTC.
  jump(Date.parse("2099-03-29T21:50Z") - clock());
  await post("support", "ADJUST", 100);
  await post("support", "ADJUST", -30);
  await post("operate", "ADD", 500);
  await consume(site, [event("ADJUST", 7)]);
  jump(600_000);
  await post("support", "FREEZE");
  await post("support", "UNFREEZE");
  await post("operate", "CLOSE");

  const period = "from=2099-03-28&to=2099-03-30";
  const totals = { adjustments: 3, given: 107, taken: 30, freezes: 1, unfreezes: 1, closings: 1 };
  const first = (await api.get(`staff/days?${period}&limit=3`)).body;
  expect(first).toEqual({
    totals,
    days: [
      { ...NONE, day: "2099-03-30", actor: "operater", closings: 1 },
      { ...NONE, day: "2099-03-30", actor: "supportr", freezes: 1, unfreezes: 1 },
      { ...NONE, day: "2099-03-29", actor: "supportr", adjustments: 2, given: 100, taken: 30 },
    ],
    next: expect.any(Number),
  });
  const nobody = { ...NONE, adjustments: 1, given: 7 };
  const last = { days: [{ ...nobody, day: "2099-03-29", actor: null }], next: null };
  expect((await api.get(`staff/days?${period}&before=${first.next}`)).body).toEqual({ totals, ...last });
  expect((await api.get(`staff/days?${period}&actor=`)).body).toEqual({ totals: nobody, ...last });
  expect((await api.get("staff/days?from=2099-03-28&to=2099-03-28")).body).toEqual({
    totals: NONE,
    days: [],
    next: null,
  });

  const entries = (await api.get(`staff/entries?${period}&actor=supportr&limit=3`)).body;
  expect(entries.timeline).toMatchObject([
    { type: "UNFREEZE" },
    { type: "FREEZE" },
    { point: -30, userId: "u" },
  ]);
  expect((await api.get(`staff/entries?${period}&actor=supportr&before=${entries.next}`)).body).toMatchObject(
    {
      timeline: [{ point: 100, basis: { note: "why" } }],
      next: null,
    },
  );
  expect(site.context.lines.at(-1)).toMatchObject({ msg: "looked at a user", actor: "readr", userId: "u" });
});

test.each([
  ["from=2027-02-02&to=2027-02-01", "must not be before from"],
  ["from=2027-01-01&to=2028-01-02", "at most 366 days"],
  ["from=2027-02-30&to=2027-03-01", "from"],
  ["from=0000-01-01&to=0000-01-01", "from 1970 on"],
  ["from=9999-12-31&to=9999-12-31", "before the year 9999"],
  ["from=2027-02-01&to=2027-02-01&actor=%00", "actor"],
])("%s is refused with the cause", async (query, cause) => {
  const api = await apiOf(await createSite());
  expect(await api.get(`staff/days?${query}`)).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining(cause) },
  });
});
