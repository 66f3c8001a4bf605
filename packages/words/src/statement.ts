import type { StatementTitle } from "@points-ledger/events";
import type { EntryType } from "@points-ledger/ledger";
import { type Language, lookUp, type Text } from "./reader.js";

/** One title, or one for a line above 0 and one for a line below. Null for a type that never makes a line. */
type Titles = Text | { gained: Text; lost: Text } | null;

const SPENT: Text = { en: "Paid with points", zh: "积分抵扣" };
const OTHER: Text = { en: "Change of points", zh: "积分变动" };

/** These are for customers. Staff read the names in names.ts. */
const TITLES: Record<EntryType, Titles> = {
  ADD: { en: "Points received", zh: "获得积分" },
  DEDUCT: SPENT,
  CAPTURE: SPENT,
  HOLD: { en: "Reserved for a payment", zh: "积分冻结，待结算" },
  RELEASE: null,
  MATURE: null,
  RECHARGE: { en: "Top-up reward", zh: "充值奖励" },
  CHARGING: { en: "Charging reward", zh: "充电奖励" },
  INVITE: { en: "Invitation reward", zh: "邀请好友奖励" },
  ACTION: { en: "Activity reward", zh: "活动奖励" },
  VERIFY: { en: "Verification reward", zh: "认证奖励" },
  REFUND: {
    gained: { en: "Refund: points returned", zh: "退款，退还积分" },
    lost: { en: "Refund: reward taken back", zh: "退款，扣回奖励积分" },
  },
  EXPIRE: {
    gained: { en: "Expired points restored", zh: "过期积分恢复" },
    lost: { en: "Points expired", zh: "积分过期" },
  },
  ADJUST: { en: "Adjustment", zh: "积分调整" },
  CORRECT: { en: "Reward corrected", zh: "奖励更正" },
  FREEZE: null,
  UNFREEZE: null,
  CLOSE: { en: "Account closed", zh: "账户注销，积分清零" },
  IMPORT: { en: "Balance brought forward", zh: "原有积分转入" },
};

/** The title of a line of the statement, where no rule has one of its own. */
export function titleOfLine(type: EntryType, point: number, language: Language): string {
  const titles = lookUp(TITLES, type) ?? OTHER;
  return ("gained" in titles ? titles[point > 0 ? "gained" : "lost"] : titles)[language];
}

export function inLanguage(title: StatementTitle, language: Language): string {
  return typeof title === "string" ? title : title[language];
}
