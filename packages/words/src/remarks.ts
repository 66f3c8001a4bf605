import type { Cause, EntryRemark } from "@points-ledger/ledger";
import type { ActionKind } from "@points-ledger/retry";
import { describeCause, describeLastFailure, type LastFailure } from "./causes.js";
import { ENTRY_REMARKS, listed } from "./entry-remarks.js";
import { count, n, type Phrases, PLAIN_ENGLISH, type Reader, say, type Text } from "./reader.js";
import { nameOfReason } from "./reasons.js";

/** Why a line of a history or a timeline is as it is: a few remarks, each of which becomes one clause. */
export type Explanation = Remark[];

/** Times are ISO 8601. */
export type Remark = (EntryRemark & Titled) | OtherRemark;

/** A remark that names a rule has its title too, if the version that decided gave it one. */
type Titled = { ruleTitle?: Text };

type OtherRemark =
  | { kind: "note"; note: string }
  /** On an entry that was written some time after its event. With `judged`, that is the time that the rules went by. */
  | { kind: "happened"; time: string; judged: boolean }
  | {
      kind: "expired_from";
      earns: { reqId: string; orderNo: string | null; points: number | null }[];
      more: boolean;
    }
  | { kind: "lot_expired"; expired: number; points: number; time: string }
  | { kind: "not_written_yet" }
  /** On an event that has no entry. */
  | { kind: "asked"; terms: Record<string, string | number | boolean> }
  // On a reqId that has no entry.
  | { kind: "already_earned"; firstReqId: string }
  | { kind: "checkout_refused"; cause: Cause }
  | { kind: "cancels"; refReqId: string }
  | { kind: "applied_by_older_system" }
  // On a delayed event or a timer.
  | { kind: "due"; time: string }
  | { kind: "overdue"; time: string }
  | { kind: "fell_due" }
  | { kind: "cancelled_before_due" }
  | { kind: "cancelled_before_arrival" }
  // On a copy.
  | { kind: "on_its_way" }
  // On what a service's own database holds.
  | { kind: "in_outbox"; outbox: string }
  // On a row of `retry_message`.
  | ({ kind: "failed"; reason: string } & LastFailure)
  | { kind: "to_be_sent" }
  | { kind: "next_retry"; number: number; limit: number; time: string }
  | { kind: "sent_on"; time: string }
  | { kind: "reached_ledger" }
  | { kind: "needs_person"; failureId: number }
  | { kind: "discarded" }
  | { kind: "replaced" }
  | { kind: "handled"; action: ActionKind; by: string; time: string };

const ACTIONS: Record<ActionKind, { en: string; zh: string }> = {
  replay: { en: "replayed", zh: "重放" },
  discard: { en: "discarded", zh: "丢弃" },
  undo: { en: "restored", zh: "撤销丢弃" },
  edit: { en: "edited", zh: "修改" },
};

function reasonAndError(failure: { reason: string } & LastFailure, reader: Reader): string[] {
  const error = describeLastFailure(failure, reader);
  // That error begins with its own heading.
  if (error && failure.reason === "waiting" && failure.cause?.kind === "too_few_points") return [error];
  return [nameOfReason(failure.reason, reader, failure.cause), ...(error ? [error] : [])];
}

const REMARKS: Phrases<Remark> = {
  ...ENTRY_REMARKS,
  note: { en: ({ note }) => `note: ${note}`, zh: ({ note }) => `备注：${note}` },
  happened: {
    en: ({ time, judged }, reader) =>
      `it happened at ${reader.time(time)}${judged ? ", and the rules judged it by that time" : ""}`,
    zh: ({ time, judged }, reader) => `发生于 ${reader.time(time)}${judged ? "，规则按该时间计算" : ""}`,
  },
  expired_from: {
    en: ({ earns, more }) => {
      const named = earns.map(
        ({ reqId, orderNo, points }) =>
          `${orderNo === null ? reqId : `order ${orderNo}`}${points === null ? "" : ` (${n(points)})`}`,
      );
      return `what expired then came from ${named.join(", ")}${more ? " and others" : ""}`;
    },
    zh: ({ earns, more }) => {
      const named = earns.map(
        ({ reqId, orderNo, points }) =>
          `${orderNo === null ? reqId : `订单 ${orderNo}`}${points === null ? "" : `（${n(points)}）`}`,
      );
      return `该时刻过期的积分来自：${named.join("、")}${more ? "等" : ""}`;
    },
  },
  lot_expired: {
    en: ({ expired, points, time }, reader) =>
      `${n(expired)} of its ${count(points, "point")} expired unspent at ${reader.time(time)}`,
    zh: ({ expired, points, time }, reader) =>
      `这 ${n(points)} 积分中有 ${n(expired)} 积分未使用，已于 ${reader.time(time)} 过期`,
  },
  not_written_yet: {
    en: () => "the balance counts this already, though the scheduler has yet to write its entry",
    zh: () => "余额已按此计算，流水尚待调度器写入",
  },
  asked: {
    en: ({ terms }) => `asked for: ${listed(terms).join(", ")}`,
    zh: ({ terms }) => `请求内容：${listed(terms).join("，")}`,
  },

  already_earned: {
    en: ({ firstReqId }) => `already earned under reqId ${firstReqId}`,
    zh: ({ firstReqId }) => `已通过 reqId ${firstReqId} 获得过积分`,
  },
  checkout_refused: {
    en: ({ cause }, reader) =>
      `${describeCause(cause, reader)}, so the caller was told no and nothing was spent`,
    zh: ({ cause }, reader) => `${describeCause(cause, reader)}。已告知调用方，未扣减任何积分`,
  },
  cancels: { en: ({ refReqId }) => `cancels ${refReqId}`, zh: ({ refReqId }) => `取消了 ${refReqId}` },
  applied_by_older_system: { en: () => "applied by the older system", zh: () => "已在旧系统入账" },

  due: {
    en: ({ time }, reader) => `due at ${reader.time(time)}`,
    zh: ({ time }, reader) => `定于 ${reader.time(time)} 处理`,
  },
  overdue: {
    en: ({ time }, reader) => `it was due at ${reader.time(time)}, and the scheduler has not run it yet`,
    zh: ({ time }, reader) => `应于 ${reader.time(time)} 处理，但调度器尚未执行`,
  },
  fell_due: { en: () => "its time came, and it was handed on", zh: () => "已到预定时间，转入处理" },
  cancelled_before_due: { en: () => "cancelled before it was due", zh: () => "在到期前被取消" },
  cancelled_before_arrival: { en: () => "cancelled before it arrived", zh: () => "在事件到达前被取消" },

  on_its_way: {
    en: () =>
      "confirmed by the broker, and not in the ledger yet; it is sent again if it turns out to be lost",
    zh: () => "消息队列已确认，尚未到达账本；若确已丢失，会自动重发",
  },
  in_outbox: {
    en: ({ outbox }) => `stored in ${outbox}, where the retry job has not taken it yet`,
    zh: ({ outbox }) => `已写入 ${outbox}，重试任务尚未取走`,
  },

  failed: {
    en: (failure, reader) => reasonAndError(failure, reader).join(": "),
    zh: (failure, reader) => reasonAndError(failure, reader).join("。"),
  },
  to_be_sent: { en: () => "stored for the retry job to send", zh: () => "已暂存，等待重试任务发送" },
  next_retry: {
    en: ({ number, limit, time }, reader) => `retry ${number} of ${limit} is at ${reader.time(time)}`,
    zh: ({ number, limit, time }, reader) =>
      `将于 ${reader.time(time)} 进行第 ${number} 次重试（共 ${limit} 次）`,
  },
  sent_on: {
    en: ({ time }, reader) => `sent on at ${reader.time(time)}`,
    zh: ({ time }, reader) => `已于 ${reader.time(time)} 发送`,
  },
  reached_ledger: {
    en: () => "closed, since the ledger now has this event",
    zh: () => "账本已收到该事件，此记录已关闭",
  },
  needs_person: {
    en: ({ failureId }) => `waits for a person as failure ${failureId}`,
    zh: ({ failureId }) => `等待人工处理（失败记录 ${failureId}）`,
  },
  discarded: { en: () => "discarded", zh: () => "已丢弃" },
  replaced: {
    en: () => "a corrected or later message took its place",
    zh: () => "已由修改后或重新发送的消息取代",
  },
  handled: {
    en: ({ action, by, time }, reader) => `${ACTIONS[action].en} by ${by} at ${reader.time(time)}`,
    zh: ({ action, by, time }, reader) => `由 ${by} 于 ${reader.time(time)} ${ACTIONS[action].zh}`,
  },
};

const clausesOf = (explanation: Explanation, reader: Reader): string[] =>
  explanation.flatMap((remark) => say(REMARKS, remark, reader) ?? []);

/** For a table's cell, or the API's `why`. */
export function inOneLine(explanation: Explanation, reader = PLAIN_ENGLISH): string {
  return clausesOf(explanation, reader).join({ en: "; ", zh: "；" }[reader.language]);
}

/** For a page. */
export function inSentences(explanation: Explanation, reader: Reader): string {
  const clauses = clausesOf(explanation, reader);
  if (reader.language === "zh") return clauses.map((clause) => `${clause}。`).join("");
  return clauses.map((clause) => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`).join(" ");
}
