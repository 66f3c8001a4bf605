// The rules in force during a drill. The stories work out what these give in their own arithmetic.

const CAMPAIGNS = 50;
/** The budgets grow, so that one runs out in a short drill and others all through a long one. */
export const budgetOf = (campaign: number): number => 60 + 130 * campaign;
export const campaignAt = (story: number): number =>
  Math.min(Math.floor(Math.sqrt(story) / 25), CAMPAIGNS - 1);

export const WRONG_BONUS = 40;

const action = (name: string, points: number, keys: object): object => ({
  name,
  on: "ACTION",
  when: { action: [name] },
  earn: { points },
  ...keys,
});
const charging = (name: string, when: object, earn: object): object => ({ name, on: "CHARGING", when, earn });

/** JSON is YAML too. */
export const RULES_FILE = JSON.stringify({
  payMethods: ["BALANCE", "WECHAT", "ALIPAY", "CARD"],
  actions: ["check-in", "quiz", "welcome", "survey", "review", "share", "referral", "draw", "bonus"],
  rules: [
    { name: "recharge", on: "RECHARGE", earn: { points: 1, perAmount: 1 } },
    {
      name: "charging",
      on: "CHARGING",
      unless: { payMethod: ["BALANCE"] },
      earn: { points: 1, perAmount: 1 },
    },
    { name: "invite", on: "INVITE", earn: { points: 50 } },
    { name: "verify", on: "VERIFY", earn: { points: 100 } },
    charging("gold", { attributes: { tier: ["GOLD", "PLATINUM"] } }, { times: 0.5, of: ["charging"] }),
    charging("weekend", { stationId: ["PARK"], weekdays: ["SAT", "SUN"] }, { times: 1, of: ["charging"] }),
    charging("nights", { stationId: ["PARK"], hours: "22:00-06:00" }, { points: 3, perKwh: 2 }),
    charging("first-charge", { stationId: ["NEW"], first: true }, { points: 200 }),
    action("check-in", 5, { oncePer: "day" }),
    action("quiz", 8, { oncePer: "week" }),
    action("welcome", 30, { oncePer: "user" }),
    action("survey", 40, { dailyCap: 100 }),
    action("review", 40, { monthlyCap: 100 }),
    action("share", 40, { lifetimeCap: 100 }),
    action("referral", 20, { usableAfter: "1 hour" }),
    action("bonus", WRONG_BONUS, {}),
    ...Array.from({ length: CAMPAIGNS }, (_, campaign) =>
      action(`draw-${campaign}`, 7, {
        when: { action: ["draw"], attributes: { campaign: [`no. ${campaign}`] } },
        budget: budgetOf(campaign),
      }),
    ),
  ],
});
