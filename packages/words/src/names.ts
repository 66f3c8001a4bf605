import type { PointEvent } from "@points-ledger/events";
import type { EntryType } from "@points-ledger/ledger";
import { lookUp, type Reader, type Text } from "./reader.js";

const TYPES: Record<PointEvent["type"] | EntryType, Text> = {
  ADD: { en: "Credit", zh: "发放积分" },
  DEDUCT: { en: "Spend", zh: "使用积分" },
  RECHARGE: { en: "Recharge", zh: "充值" },
  CHARGING: { en: "Charging", zh: "充电" },
  INVITE: { en: "Invite", zh: "邀请好友" },
  VERIFY: { en: "Verification", zh: "认证" },
  ACTION: { en: "Reward", zh: "任务奖励" },
  REFUND: { en: "Refund", zh: "退款" },
  HOLD: { en: "Hold", zh: "冻结积分" },
  CAPTURE: { en: "Paid with points", zh: "积分抵扣" },
  RELEASE: { en: "Release", zh: "解冻积分" },
  ADJUST: { en: "Adjustment", zh: "人工调整" },
  FREEZE: { en: "Account frozen", zh: "冻结账户" },
  UNFREEZE: { en: "Account unfrozen", zh: "解冻账户" },
  CLOSE: { en: "Account closed", zh: "注销账户" },
  CORRECT: { en: "Correction", zh: "积分更正" },
  MATURE: { en: "Became usable", zh: "积分生效" },
  EXPIRE: { en: "Expiry", zh: "积分过期" },
  IMPORT: { en: "Opening balance", zh: "期初余额" },
  TIMER: { en: "Timer", zh: "定时消息" },
  CANCEL: { en: "Cancel", zh: "取消" },
};

/** Why an event never took effect. */
export const VOIDED: Record<"refused" | "cancelled" | "released", Text> = {
  refused: { en: "was refused", zh: "已被拒绝" },
  cancelled: { en: "was cancelled", zh: "已被取消" },
  released: { en: "was released before it arrived", zh: "在到达之前已被解冻" },
};

const NO_TYPE: Text = { en: "Message", zh: "消息" };

/** A failed message may have any type, or none. One that is not ours is shown as it was written. */
export function nameOfType(type: string | null, { language }: Reader): string {
  return lookUp(TYPES, type)?.[language] ?? type ?? NO_TYPE[language];
}

const GIVEN_BACK: Text = { en: "Expiry undone", zh: "过期恢复" };
const OLDER_EVENT: Text = { en: "Event of the older system", zh: "旧系统事件" };

/** The heading of a line of a timeline. */
export function nameOfLine(
  {
    type,
    point = 0,
    basis,
    explanation = [],
  }: { type: string | null; point?: number; basis: { kind: string }; explanation?: { kind: string }[] },
  reader: Reader,
): string {
  if (basis.kind === "imported" || explanation[0]?.kind === "older_history")
    return OLDER_EVENT[reader.language];
  return type === "EXPIRE" && point > 0 ? GIVEN_BACK[reader.language] : nameOfType(type, reader);
}

/** Those of the default rules. A rules file may list others. */
const PAY_METHODS: Record<string, Text> = {
  BALANCE: { en: "Balance", zh: "余额" },
  WECHAT: { en: "WeChat Pay", zh: "微信支付" },
  ALIPAY: { en: "Alipay", zh: "支付宝" },
  UNIONPAY: { en: "UnionPay", zh: "银联" },
  CARD: { en: "Card", zh: "银行卡" },
};

export const PAY_METHOD_NAMES: string[] = Object.keys(PAY_METHODS);

export function nameOfPayMethod(method: string, { language }: Reader): string | undefined {
  return lookUp(PAY_METHODS, method)?.[language];
}
