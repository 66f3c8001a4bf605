import { createTakeoverDecoder } from "@points-ledger/events";
import { applyRules, balanceOf, Ledger, withStagedImport } from "@points-ledger/ledger";
import { StatementIndexer } from "@points-ledger/reports";
import { add, deduct, times } from "@points-ledger/test-kit/events";
import { bytesOf } from "@points-ledger/test-kit/rabbit";
import { createSite } from "@points-ledger/test-kit/site";
import { describe, expect, test } from "vitest";
import { answerOf, apiOf, bearer } from "../testing/running-api.js";

const rulesWith = (title) => `payMethods: [WECHAT]
rules:
  - { name: charging, on: CHARGING, earn: { points: 1, perAmount: 1 }, title: ${title} }
  - { name: bonus, on: CHARGING, earn: { points: 5 }, when: { stationId: [S1] }, title: { en: New station, zh: 新站奖励 }, usableAfter: 7 days }
  - { name: invite, on: INVITE, earn: { points: 50 } }`;
const shanghai = (time) => Date.parse(`2027-${time.replace(" ", "T")}+08:00`);
const charging = (orderNo, amount, more) => ({
  type: "CHARGING",
  reqId: orderNo,
  userId: "u",
  orderNo,
  amount,
  payMethod: "WECHAT",
  ...more,
});
const of = (type, reqId, fields) => ({ type, reqId, userId: "u", ...fields });

/** With `indexed`, the account is made long and is indexed before each step, so the last step is never in the index. */
async function customer(indexed) {
  const site = await createSite();
  const [intake, api] = [await site.openIntake(), await apiOf(site)];
  const rules = (title) => applyRules(site.db, rulesWith(title), { author: "test", now: 0 });
  await rules("{ en: Charging, zh: 充电得积分 }");
  const submit = (events) =>
    Promise.all(events.map((event) => intake.submit({ via: "queue", bytes: bytesOf(event) })));
  let fillers = 0;
  async function index() {
    // No rule pays for these.
    const worthNothing = () => of("RECHARGE", `f${++fillers}`, { orderNo: `f${fillers}`, amount: "1" });
    await submit(times(251, worthNothing));
    const indexer = new StatementIndexer(site.db, () => site.context.clock() + 60_000);
    while (await indexer.runOnce());
    const behind =
      "SELECT seq - indexed_to AS entries FROM point_account JOIN point_statement USING (user_id)";
    expect(await site.db.query(behind)).toEqual([{ entries: 0 }]);
  }
  async function at(time, ...events) {
    if (indexed) await index();
    site.context.jump(shanghai(time) - site.context.clock());
    await intake.expire("u");
    for (const event of events)
      expect(await submit([{ occurredAt: shanghai(time), ...event }])).toMatchObject([
        { outcome: "applied" },
      ]);
  }
  async function imports(time, ...lines) {
    await at(time);
    const decoder = createTakeoverDecoder({ TIME_ZONE: "Asia/Shanghai" });
    async function* pages() {
      yield lines.map((fields, line) => ({ ...decoder.read({ userId: "u", ...fields }), line }));
    }
    const { clock } = site.context;
    const writer = { db: site.db, ledger: new Ledger("Asia/Shanghai", clock), clock, wake() {} };
    await withStagedImport(site.db, pages(), async (staged) => {
      for await (const { conflicts } of staged.write(writer)) expect(conflicts).toEqual([]);
    });
  }
  const read = async (query, language = "en") => {
    const headers = { ...bearer("read"), "accept-language": language };
    return (await answerOf(fetch(`${api.url}/v1/users/u/statement?${query}`, { headers }))).body;
  };
  /** By pages of one line, so that every line is at a page's end. */
  async function month(name, more = "") {
    const query = `month=2027-${name}${more}`;
    const whole = await read(query);
    const paged = [];
    for (let before = ""; before !== undefined; ) {
      const page = await read(`${query}&limit=1${before}`);
      expect(page).toMatchObject({ earned: whole.earned, spent: whole.spent });
      paged.push(...page.lines);
      before = page.next ? `&before=${page.next}` : undefined;
    }
    expect(paged).toEqual(whole.lines);
    return [whole.earned, whole.spent, ...whole.lines.map(({ title, point }) => `${point} ${title}`)];
  }
  return { site, api, rules, at, imports, read, month };
}

describe.each([
  ["a short account", false],
  ["an indexed account", true],
])("%s", (_, indexed) => {
  test("earns have their own rules' titles, count once although they mature, and are in the month when they happened", async () => {
    const { site, rules, at, read, month } = await customer(indexed);
    await at("03-30 10:00", charging("C1", "58.50", { kwh: "41.2", stationId: "S1", note: "for staff" }));
    await rules("Reworded");
    await at(
      "04-01 00:00",
      of("INVITE", "i", { inviteeId: "friend" }),
      charging("C2", "20", { occurredAt: shanghai("03-31 23:59:59.999") }),
      charging("C3", "0.10"),
    );
    expect((await read("month=2027-03", "zh-CN,zh;q=0.9,en;q=0.8")).lines[1]).toEqual({
      title: "充电得积分 + 新站奖励",
      point: 63,
      time: "2027-03-30T02:00:00.000Z",
      type: "CHARGING",
      orderNo: "C1",
      amount: "58.5",
      kwh: "41.2",
      payMethod: "WECHAT",
      stationId: "S1",
      awards: [
        { title: "充电得积分", point: 58, usableAt: null, expiresAt: null },
        { title: "新站奖励", point: 5, usableAt: "2027-04-06T02:00:00.000Z", expiresAt: null },
      ],
    });

    await at("04-10 12:00", of("REFUND", "r", { orderNo: "C2", amount: "5" }));
    expect(await month("03")).toEqual([83, 0, "20 Reworded", "63 Charging + New station"]);
    expect(await month("04")).toEqual([50, 5, "-5 Refund: reward taken back", "50 Invitation reward"]);
    expect(await month("04", "&direction=earned")).toEqual([50, 5, "50 Invitation reward"]);
    expect(await read("direction=spent")).toMatchObject({ lines: [{ orderNo: "C2", amount: "5" }] });
    expect(await balanceOf(site.db, "u", site.context.clock())).toMatchObject({ balance: 128, pending: 0 });
  });

  test("the older system's history is in its own months, and the rest is brought forward", async () => {
    const { api, imports, read, month } = await customer(indexed);
    await imports(
      "03-10 09:00",
      { type: "ADD", point: 100, occurredAt: "2027-01-31 23:59:59", reqId: "old", statementTitle: "签到" },
      { type: "DEDUCT", point: 30, occurredAt: "2027-02-01" },
      { type: "CHARGING", point: 50, occurredAt: "2027-02-02", orderNo: "C1", amount: "50.5" },
    );
    expect(await month("03")).toEqual([0, 120, "-120 Balance brought forward"]);
    await imports("04-01 09:00", { balance: 90 }, { balance: 40, expiresAt: "2027-12-31" });
    expect(await month("01")).toEqual([100, 0, "100 签到"]);
    expect(await month("02")).toEqual([50, 30, "50 Charging reward", "-30 Paid with points"]);
    expect((await read("month=2027-02")).lines).toMatchObject([{ amount: "50.5" }, { type: "DEDUCT" }]);
    expect(await month("03")).toEqual([10, 0, "10 Balance brought forward"]);

    await imports("04-02 09:00", { type: "ADD", point: 10, occurredAt: "2027-01-01" });
    expect([await month("03"), await month("04")]).toEqual([
      [0, 0],
      [0, 0],
    ]);
    expect((await api.get("users/u/entries?type=IMPORT")).body.entries.at(-1)).toMatchObject({
      point: 0,
      why: expect.stringMatching(/older system gave 100 under reqId old.*签到.*2027-01-31/),
    });
  });

  test("a sender's own title is read in the user's language, and a capture has its hold's", async () => {
    const { at, read } = await customer(indexed);
    await at(
      "03-01 09:00",
      of("ADD", "a", { point: 100, statementTitle: { en: "Birthday gift", zh: "生日礼" } }),
      of("ADJUST", "j", { point: 5, note: "for staff", statementTitle: "Sorry\nfor the wait" }),
      of("DEDUCT", "d", { point: 10, statementTitle: { zh: "洗车券" } }),
      of("HOLD", "h", { point: 50, statementTitle: { en: "Parking", zh: "停车费" } }),
      of("CAPTURE", "c", { point: 20, refReqId: "h" }),
    );
    const titles = async (language) => (await read("", language)).lines.map(({ title }) => title);
    expect(await titles("en")).toEqual(["Parking", "洗车券", "Sorry for the wait", "Birthday gift"]);
    expect(await titles("zh")).toEqual(["停车费", "洗车券", "Sorry for the wait", "生日礼"]);
  });

  test("a hold is one line, whichever way it ends", async () => {
    const { at, read, month } = await customer(indexed);
    await at("03-01 09:00", add("a", "u", 1_000));
    await at(
      "03-31 23:00",
      of("HOLD", "captured", { point: 300, orderNo: "C1", stationId: "S7" }),
      of("HOLD", "released", { point: 200 }),
      of("HOLD", "forgotten", { point: 100 }),
      of("HOLD", "late", { point: 50 }),
    );
    const reserved = [50, 100, 200, 300].map((points) => `-${points} Reserved for a payment`);
    expect(await month("03")).toEqual([1_000, 650, ...reserved, "1000 Points received"]);

    await at(
      "04-01 01:00",
      of("CAPTURE", "c", { refReqId: "captured", point: 120 }),
      of("RELEASE", "r", { refReqId: "released" }),
    );
    await at(
      "04-05 09:00",
      of("CAPTURE", "c2", { refReqId: "late", point: 40, occurredAt: shanghai("04-01 00:30") }),
    );
    expect(await month("03")).toEqual([1_000, 0, "1000 Points received"]);
    expect(await month("04")).toEqual([0, 160, "-120 Paid with points", "-40 Paid with points"]);
    expect((await read("month=2027-04")).lines[0]).toMatchObject({ orderNo: "C1", stationId: "S7" });
  });

  test("a late spend reads as if it had come on time, and points that come back too late expire as they do", async () => {
    const { site, at, month } = await customer(indexed);
    await at("03-01 09:00", { ...add("a", "u", 100), expiresAt: "2027-03-20" });
    await at("03-22 09:00");
    expect(await month("03")).toEqual([100, 100, "-100 Points expired", "100 Points received"]);

    await at("04-02 09:00", { ...deduct("d1", "u", 30), occurredAt: shanghai("03-19 09:00") });
    const march = ["-30 Paid with points", "100 Points received"];
    expect(await month("03")).toEqual([100, 100, "-70 Points expired", ...march]);
    await at("04-03 09:00", { ...deduct("d2", "u", 70), occurredAt: shanghai("03-20 09:00") });
    expect(await month("03")).toEqual([100, 100, "-70 Paid with points", ...march]);
    expect(await month("04")).toEqual([0, 0]);

    await at("04-04 09:00", of("REFUND", "r", { refReqId: "d1", all: true }));
    await at("05-01 09:00");
    expect(await month("03")).toEqual([100, 100, "-70 Paid with points", ...march]);
    expect(await month("04")).toEqual([30, 30, "-30 Points expired", "30 Refund: points returned"]);
    expect(await site.balance("u")).toBe(0);
  });
});

test("languages, an unknown user, and a wrong query", async () => {
  const { api, at, read } = await customer(false);
  await at("03-01 09:00", add("a", "u", 1));
  const titles = await Promise.all(
    ["zh", "zh-Hans-CN", "zh-TW", "en;q=0.2, zh;q=0.8", "fr, zh;q=0.5", "en-GB, zh", "fr", "*", ";;q="].map(
      async (language) => (await read("", language)).lines[0].title,
    ),
  );
  expect(titles).toEqual([...times(5, () => "获得积分"), ...times(4, () => "Points received")]);

  expect((await api.get("users/nobody/statement")).body).toEqual({
    earned: 0,
    spent: 0,
    lines: [],
    next: null,
  });
  expect((await read("before=999999999999999-9999999999999999")).lines).toHaveLength(1);
  for (const query of ["month=2027-13", "month=2027-03-01", "direction=up", "before=7", "limit=201"])
    expect(await api.get(`users/u/statement?${query}`)).toMatchObject({
      status: 400,
      body: { message: expect.stringContaining(query.split("=")[0]) },
    });
});

test("the index catches up with each long account, and then looks at no account until one grows", async () => {
  const site = await createSite();
  const intake = await site.openIntake();
  let count = 0;
  const grow = (userId, entries) =>
    Promise.all(
      times(entries, () => intake.submit({ via: "queue", bytes: bytesOf(add(`r${++count}`, userId, 1)) })),
    );
  const indexer = new StatementIndexer(site.db, site.context.clock);
  async function indexed() {
    site.context.jump(60_000);
    while (await indexer.runOnce());
    return site.db.query("SELECT user_id, indexed_to FROM point_statement");
  }
  await Promise.all([grow("long", 260), grow("short", 249)]);
  expect(await indexed()).toEqual([{ user_id: "long", indexed_to: 260 }]);
  await site.db.query("TRUNCATE point_statement, point_statement_line, point_statement_total");
  await grow("short", 1);
  expect(await indexed()).toEqual([{ user_id: "short", indexed_to: 250 }]);
});

test("an account's totals can be those of some days", async () => {
  const { api, at } = await customer(false);
  await at("02-28 23:59", add("a", "u", 1));
  await at("03-01 00:01", add("b", "u", 20), deduct("d", "u", 5));
  await at("04-01 00:01", add("c", "u", 300));
  const account = async (query) => (await api.get(`users/u/account?${query}`)).body;
  expect(await account("from=2027-03-01&to=2027-03-31")).toMatchObject({
    balance: 316,
    totals: { earned: 20, redeemed: -5 },
  });
  expect((await account("from=2027-03-01")).totals.earned).toBe(320);
  expect((await account("to=2027-02-28")).totals).toMatchObject({ earned: 1, redeemed: 0 });
  expect((await account("from=2027-03-02&to=2027-03-01")).message).toContain("must not be before from");
});
