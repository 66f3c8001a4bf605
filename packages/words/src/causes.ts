import type { Cause, TargetName } from "@points-ledger/ledger";
import { faultInChinese } from "./faults.js";
import { nameOfType, VOIDED } from "./names.js";
import { type Phrases, PLAIN_ENGLISH, type Reader, say } from "./reader.js";
import { describeTerms } from "./terms.js";

const inChinese = ({ by, id }: TargetName): string => `${{ reqId: "reqId ", order: "订单号" }[by]}为 ${id}`;

const CAUSES: Phrases<Cause> = {
  too_few_points: {
    en: ({ needed, balance }) => `too few points: ${needed} needed, and the balance is ${balance}`,
    zh: ({ needed, balance }) => `积分不足：需要 ${needed}，余额为 ${balance}`,
  },
  frozen: {
    en: ({ userId }) => `the account of user ${userId} is frozen`,
    zh: ({ userId }) => `用户 ${userId} 的账户已被冻结`,
  },
  closed: {
    en: ({ userId }) => `the account of user ${userId} is closed`,
    zh: ({ userId }) => `用户 ${userId} 的账户已注销`,
  },
  no_target: {
    en: ({ userId, target }) => `user ${userId} has no earn or spend with ${target.by} ${target.id} yet`,
    zh: ({ userId, target }) => `${inChinese(target)} 的原单尚未在用户 ${userId} 名下入账`,
  },
  several_targets: {
    en: ({ target }) => `${target.by} ${target.id} matches several entries: name one by refReqId`,
    zh: ({ target }) => `${inChinese(target)} 的记录不止一条：请用 refReqId 指定其中一条`,
  },
  not_a_spend: {
    en: ({ target }) => `this refund may undo only spends, and by ${target.by} ${target.id} it names an earn`,
    zh: ({ target }) => `该退款只能退回已使用的积分，而${inChinese(target)} 的原单是积分发放`,
  },
  not_an_earn: {
    en: ({ target }) =>
      `this refund may undo only what the rules gave, and by ${target.by} ${target.id} it names something else`,
    zh: ({ target }) => `该退款只能收回按规则发放的积分，而${inChinese(target)} 的原单不是`,
  },
  no_amount: {
    en: ({ reqId }) => `${reqId} had no amount: refund it by point, or with all: true`,
    zh: ({ reqId }) => `${reqId} 没有金额：请改用 point 或 all: true 退款`,
  },
  amount_above_original: {
    en: ({ total, original }) =>
      `refunds would come to an amount of ${total}, above the original ${original}`,
    zh: ({ total, original }) => `累计退款金额将达到 ${total}，超过原单的 ${original}`,
  },
  points_above_original: {
    en: ({ total, original }) => `refunds would come to ${total} points, above the original ${original}`,
    zh: ({ total, original }) => `累计退回将达到 ${total} 积分，超过原单的 ${original}`,
  },
  unknown_pay_method: {
    en: ({ payMethod, known }) =>
      `payMethod ${payMethod} is not in the rules, which list ${known.join(", ")}`,
    zh: ({ payMethod, known }) => `支付方式 ${payMethod} 不在规则中，规则只列出了 ${known.join("、")}`,
  },
  unknown_action: {
    en: ({ action, known }) =>
      `action ${action} is not in the rules, which list ${known.join(", ") || "no actions"}`,
    zh: ({ action, known }) =>
      `行为 ${action} 不在规则中，${known.length > 0 ? `规则只列出了 ${known.join("、")}` : "规则没有列出任何行为"}`,
  },
  too_many_points: {
    en: ({ points, limit }) =>
      `it would earn ${points} points, and one event may earn ${limit}: check its amount`,
    zh: ({ points, limit }) => `该事件将获得 ${points} 积分，而单个事件最多 ${limit}：请检查金额`,
  },
  already_delivered: {
    en: ({ reqId }) => `too late to cancel ${reqId}: it has already been delivered`,
    zh: ({ reqId }) => `已无法取消 ${reqId}：它已被处理`,
  },
  of_erased_user: {
    en: ({ reqId }) => `reqId ${reqId} was first used by an event of a user who has been erased`,
    zh: ({ reqId }) => `reqId ${reqId} 已被另一个事件使用，该事件所属用户的数据已删除`,
  },
  other_meaning: {
    en: ({ by, key, first: { type, terms, userId } }) =>
      `${by === "reqId" ? "reqId " : ""}${key} was first used with another meaning: ${type} ${terms}` +
      (userId === null ? "" : ` for user ${userId}`),
    zh: ({ by, key, first: { type, terms, userId } }, reader) =>
      [
        `${by === "reqId" ? `reqId ${key}` : key.replace(/^[A-Z]+/, (type) => nameOfType(type, reader))} 已被另一个不同的事件使用：${nameOfType(type, reader)}`,
        ...describeTerms(JSON.parse(terms), reader).map(({ label, text }) => `${label} ${text}`),
        ...(userId === null ? [] : [`用户 ${userId}`]),
      ].join("，"),
  },
  other_order: {
    en: ({ reqId, orderNo }) => `reqId ${reqId} was first used for another order, ${orderNo}`,
    zh: ({ reqId, orderNo }) => `reqId ${reqId} 已用于另一个订单 ${orderNo}`,
  },
  too_many_refunds: {
    en: ({ reqId, limit }) => `${reqId} has had ${limit} part refunds: refund the rest with all: true`,
    zh: ({ reqId, limit }) => `${reqId} 已部分退款 ${limit} 次：请用 all: true 退回剩余部分`,
  },
  too_old: {
    en: ({ time, oldest }, reader) =>
      `its time, ${reader.time(time)}, is before ${reader.time(oldest)}, the oldest that MAX_EVENT_AGE allows: check the sender's clock`,
    zh: ({ time, oldest }, reader) =>
      `事件时间 ${reader.time(time)} 早于 MAX_EVENT_AGE 允许的最早时间 ${reader.time(oldest)}：请检查发送方的时钟`,
  },
  cancelled: {
    en: ({ reqId }) => `${reqId} has been cancelled`,
    zh: ({ reqId }) => `${reqId} 已被取消`,
  },
  no_hold: {
    en: ({ userId, reqId }) => `user ${userId} has no hold with reqId ${reqId} yet`,
    zh: ({ userId, reqId }) => `reqId 为 ${reqId} 的冻结尚未在用户 ${userId} 名下入账`,
  },
  not_a_hold: {
    en: ({ userId, reqId }) => `${reqId} is not a HOLD of user ${userId}`,
    zh: ({ userId, reqId }) => `${reqId} 不是用户 ${userId} 的 HOLD`,
  },
  hold_voided: {
    en: ({ reqId, because }) => `the hold ${reqId} ${VOIDED[because].en}`,
    zh: ({ reqId, because }) => `冻结 ${reqId} ${VOIDED[because].zh}`,
  },
  hold_ended: {
    en: ({ reqId }) => `the hold ${reqId} has already been captured or released`,
    zh: ({ reqId }) => `冻结 ${reqId} 已经抵扣或解冻`,
  },
  hold_lapsed: {
    en: ({ reqId, time }, reader) =>
      `the hold ${reqId} ran out at ${reader.time(time)}, before this happened`,
    zh: ({ reqId, time }, reader) => `冻结 ${reqId} 已于 ${reader.time(time)} 到期，早于本次抵扣`,
  },
  more_than_held: {
    en: ({ reqId, points, held }) => `it would capture ${points} points, and ${reqId} holds ${held}`,
    zh: ({ reqId, points, held }) => `要抵扣 ${points} 积分，但 ${reqId} 只冻结了 ${held}`,
  },
  refused_before: {
    en: ({ first }, reader) => `it was refused before: ${describeCause(first, reader)}`,
    zh: ({ first }, reader) => `此前已被拒绝：${describeCause(first, reader)}`,
  },
};

export function describeCause(cause: Cause, reader = PLAIN_ENGLISH): string {
  return say(CAUSES, cause, reader) ?? cause.kind;
}

/** What a row of `retry_message` holds of its last failure. Errors of PostgreSQL and of the broker have no cause. */
export interface LastFailure {
  lastError: string | null;
  cause: { kind: string } | null;
}

/** In the reader's language if the row has a cause that this release knows, and otherwise as it was stored. */
export function describeLastFailure({ lastError, cause }: LastFailure, reader: Reader): string | null {
  if (!cause) return lastError;
  const fault = reader.language === "zh" ? faultInChinese(cause) : undefined;
  return fault ?? say(CAUSES, cause as Cause, reader) ?? lastError;
}
