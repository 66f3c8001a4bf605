import type { Reason } from "@points-ledger/retry";
import { type Language, lookUp, type Reader } from "./reader.js";

type ReasonWords = Record<Language, [title: string, meaning: string]>;

const REASONS: Record<Reason, ReasonWords> = {
  invalid: {
    en: ["Invalid message", "It could not be read, or its pay method or action is not in the rules."],
    zh: ["消息无效", "消息无法解析，或其支付方式、行为不在规则中。"],
  },
  conflict: {
    en: ["Conflicting key", "Its reqId or business key was already used for a different event."],
    zh: ["幂等键冲突", "它的 reqId 或业务键已被另一个不同的事件使用。"],
  },
  refused: {
    en: ["Refused", "The ledger can never apply it: a refund above the original, say, or a late cancel."],
    zh: ["已拒绝", "账本永远无法入账，例如退款超过原单，或取消得太晚。"],
  },
  waiting: {
    en: [
      "Waiting for points or an event",
      "A debit lacks the points, or what a refund or a capture refers to has not arrived.",
    ],
    zh: ["等待积分或前置事件", "扣减时积分不足，或退款、抵扣对应的原单尚未到达。"],
  },
  failed: {
    en: ["Transaction failed", "The event broke its database transaction."],
    zh: ["事务失败", "该事件导致数据库事务出错。"],
  },
  broker_unreachable: {
    en: ["RabbitMQ unreachable", "These restart by themselves when it is back."],
    zh: ["无法连接 RabbitMQ", "恢复连接后会自动重发。"],
  },
  broker_blocked: {
    en: ["RabbitMQ blocked", "It blocked publishers: look for a memory or disk alarm."],
    zh: ["RabbitMQ 阻塞了发送", "请检查内存或磁盘告警。"],
  },
  unroutable: {
    en: ["No queue took it", "Check the exchange and its binding, then replay."],
    zh: ["没有队列接收", "请检查交换机及其绑定，然后重放。"],
  },
  nacked: {
    en: ["Declined by RabbitMQ", "The queue may be full or unavailable."],
    zh: ["被 RabbitMQ 拒收", "队列可能已满或不可用。"],
  },
  lost: {
    en: ["Lost on the way", "It was sent, but never reached the ledger. These are sent again by themselves."],
    zh: ["途中丢失", "消息已发出，但从未到达账本；系统会自动重发。"],
  },
  confirm_timeout: {
    en: ["Not confirmed in time", "It may have arrived. A replay cannot double it."],
    zh: ["确认超时", "消息可能已经送达；重放不会重复入账。"],
  },
};

/** `waiting` is two things, and a row's cause tells which. */
const SHORT_OF_POINTS: ReasonWords = {
  en: ["Too few points", "It spends more points than the user has. It applies if they get enough."],
  zh: ["积分不足", "要扣减的积分多于用户的余额；余额足够后即可入账。"],
};
const EARLY: ReasonWords = {
  en: ["Waiting for another event", "What this refund or capture refers to has not arrived."],
  zh: ["等待前置事件", "退款、抵扣对应的原单尚未到达。"],
};

type KnownCause = { kind: string } | null;

function wordsOf(reason: string, cause?: KnownCause): ReasonWords | undefined {
  if (reason !== "waiting" || !cause) return lookUp(REASONS, reason);
  return cause.kind === "too_few_points" ? SHORT_OF_POINTS : EARLY;
}

const OTHER: ReasonWords = {
  en: ["Other reason", "Another program may have written it. See the events' errors."],
  zh: ["其他原因", "可能由其他程序写入，请查看各事件的错误信息。"],
};

/** What the `reason` of a row of `retry_message` means. Other programs write that column too. */
export function describeReason(
  reason: string,
  { language }: Reader,
  cause?: KnownCause,
): { title: string; meaning: string } {
  const [title, meaning] = (wordsOf(reason, cause) ?? OTHER)[language];
  return { title, meaning };
}

/** Its title, or the reason as it was written if it is not one of ours. */
export function nameOfReason(reason: string, { language }: Reader, cause?: KnownCause): string {
  return wordsOf(reason, cause)?.[language][0] ?? reason;
}
