import type { EntryRemark } from "@points-ledger/ledger";
import type { Limit } from "@points-ledger/rules";
import { OBSTACLES } from "./conditions.js";
import { VOIDED } from "./names.js";
import { count, lookUp, n, type Phrases, type Reader, say, type Text } from "./reader.js";
import { inLanguage } from "./statement.js";

const expiring = (time: string | undefined, reader: Reader): string =>
  time === undefined
    ? ""
    : { en: `, expiring ${reader.time(time)}`, zh: `。所得积分于 ${reader.time(time)} 过期` }[
        reader.language
      ];

const LIMITS: Record<Limit, Text> = {
  oncePer: { en: "limit of one award in a period", zh: "次数" },
  dailyCap: { en: "daily cap", zh: "每日上限" },
  monthlyCap: { en: "monthly cap", zh: "每月上限" },
  lifetimeCap: { en: "lifetime cap", zh: "累计上限" },
  budget: { en: "budget", zh: "总预算" },
};

const nameOfLimit = (limit: Limit = "dailyCap", { language }: Reader): string =>
  lookUp(LIMITS, limit)?.[language] ?? limit;

export const listed = (terms: object): string[] =>
  Object.entries(terms).map(([name, value]) => `${name} ${value}`);

/** Why an entry is for the points that it is. Each type's module in the ledger chooses its remarks. */
export const ENTRY_REMARKS: Phrases<EntryRemark> = {
  credited: {
    en: ({ expiresAt }, reader) => `credited directly${expiring(expiresAt, reader)}`,
    zh: ({ expiresAt }, reader) => `直接发放${expiring(expiresAt, reader)}`,
  },
  spent: {
    en: ({ fromExpiring }) =>
      fromExpiring > 0 ? `spent, ${n(fromExpiring)} of them from points that would have expired` : "spent",
    zh: ({ fromExpiring }) =>
      fromExpiring > 0 ? `已使用，其中 ${n(fromExpiring)} 积分从最早过期的部分扣除` : "已使用",
  },
  adjusted: {
    en: ({ fromExpiring }) =>
      fromExpiring > 0
        ? `adjusted, ${n(fromExpiring)} of them from points that would have expired`
        : "adjusted",
    zh: ({ fromExpiring }) =>
      fromExpiring > 0 ? `人工调整，其中 ${n(fromExpiring)} 积分从最早过期的部分扣除` : "人工调整",
  },
  expired: {
    en: ({ time }, reader) => `still unspent at ${reader.time(time)}`,
    zh: ({ time }, reader) => `截至 ${reader.time(time)} 仍未使用`,
  },
  unexpired: {
    en: ({ time }, reader) =>
      `expired at ${reader.time(time)}, and given back for a debit that happened before then`,
    zh: ({ time }, reader) => `已于 ${reader.time(time)} 过期，因有一笔在此之前发生的扣减而恢复`,
  },
  opening_balance: {
    en: ({ expiresAt }, reader) => `opening balance from the older system${expiring(expiresAt, reader)}`,
    zh: ({ expiresAt }, reader) => `从旧系统迁入${expiring(expiresAt, reader)}`,
  },
  paid_before: {
    en: ({ points }) => `the older system paid ${n(points)} for it`,
    zh: ({ points }) => `旧系统已发放 ${n(points)} 积分`,
  },
  older_history: {
    en: ({ points, reqId }) =>
      `the older system ${points < 0 ? "took" : "gave"} ${n(Math.abs(points))}${reqId ? ` under reqId ${reqId}` : ""}`,
    zh: ({ points, reqId }) =>
      `旧系统${points < 0 ? "扣除" : "发放"} ${n(Math.abs(points))} 积分${reqId ? `（reqId ${reqId}）` : ""}`,
  },
  titled: {
    en: ({ title }) => `the statement says "${inLanguage(title, "en")}"`,
    zh: ({ title }) => `账单显示“${inLanguage(title, "zh")}”`,
  },

  judged: {
    en: ({ terms, rulesVersion }) =>
      [
        ...listed(terms),
        rulesVersion < 0 ? `under correction ${-rulesVersion}` : `under rules version ${rulesVersion}`,
      ].join(", "),
    zh: ({ terms, rulesVersion }) =>
      [
        ...listed(terms),
        rulesVersion < 0 ? `按第 ${-rulesVersion} 次更正计算` : `按第 ${rulesVersion} 版规则计算`,
      ].join("，"),
  },
  corrected: {
    en: ({ refReqId, correction }) => `${refReqId} is decided again, under correction ${correction}`,
    zh: ({ refReqId, correction }) => `按第 ${correction} 次更正重新计算 ${refReqId}`,
  },
  attributes: {
    en: ({ attributes }) => `attributes: ${listed(attributes).join(", ")}`,
    zh: ({ attributes }) => `属性：${listed(attributes).join("，")}`,
  },
  awarded: {
    en: ({ rule, points, beforeCap, limit, expiresAt }, reader) => {
      const cut =
        beforeCap === undefined ? "" : `, cut from ${n(beforeCap)} by its ${nameOfLimit(limit, reader)}`;
      const rounded = points === 0 && !cut ? ": it comes to less than 1, and is rounded down" : "";
      return `rule ${rule} gave ${count(points, "point")}${cut}${rounded}${expiring(expiresAt, reader)}`;
    },
    zh: ({ rule, points, beforeCap, limit, expiresAt }, reader) => {
      const cut =
        beforeCap === undefined ? "" : `。原为 ${n(beforeCap)} 积分，受${nameOfLimit(limit, reader)}限制`;
      const rounded = points === 0 && !cut ? "：不足 1 积分的部分不计" : "";
      return `按规则“${rule}”获得 ${n(points)} 积分${cut}${rounded}${expiring(expiresAt, reader)}`;
    },
  },
  no_rule_matched: { en: () => "no rule matched", zh: () => "没有匹配的规则" },
  rule_skipped: {
    en: ({ rule, obstacle }, reader) => `rule ${rule} ${say(OBSTACLES, obstacle, reader) ?? "did not apply"}`,
    zh: ({ rule, obstacle }, reader) => `规则“${rule}”${say(OBSTACLES, obstacle, reader) ?? "不适用"}`,
  },

  refunds_amount: {
    en: ({ refReqId, amount }, reader) => `refunds an amount of ${reader.amount(amount)} of ${refReqId}`,
    zh: ({ refReqId, amount }, reader) => `对 ${refReqId} 退款，金额 ${reader.amount(amount)}`,
  },
  refunds_points: {
    en: ({ refReqId, points }) => `refunds ${count(points, "point")} of ${refReqId}`,
    zh: ({ refReqId, points }) => `对 ${refReqId} 退款，涉及 ${n(points)} 积分`,
  },
  refunds_rest: {
    en: ({ refReqId }) => `refunds the rest of ${refReqId}`,
    zh: ({ refReqId }) => `对 ${refReqId} 的剩余部分全额退款`,
  },
  took_pending: {
    en: ({ points }) => `it takes ${count(points, "pending point")}`,
    zh: ({ points }) => `收回待生效积分 ${n(points)}`,
  },
  pending: {
    en: ({ points, until }, reader) => `${n(points)} of them pending until ${reader.time(until)}`,
    zh: ({ points, until }, reader) => `其中 ${n(points)} 积分于 ${reader.time(until)} 生效`,
  },
  matured: {
    en: ({ refReqId }) => `the pending points of ${refReqId} became usable`,
    zh: ({ refReqId }) => `${refReqId} 的待生效积分已可使用`,
  },
  held: {
    en: ({ points, until }, reader) =>
      `holds ${count(points, "point")} until ${reader.time(until)} at the latest`,
    zh: ({ points, until }, reader) => `冻结 ${n(points)} 积分，最迟于 ${reader.time(until)} 解冻`,
  },
  released_first: {
    en: () => "holds nothing: its RELEASE came first",
    zh: () => "未冻结：解冻请求已先到达",
  },
  captured: {
    en: ({ refReqId, points, freed }) =>
      `spends ${count(points, "point")} of the hold ${refReqId}, ` +
      (freed === undefined
        ? "which had run out by the time that this arrived"
        : `and frees the other ${n(freed)}`),
    zh: ({ refReqId, points, freed }) =>
      `从冻结 ${refReqId} 中抵扣 ${n(points)} 积分，` +
      (freed === undefined ? "本事件到达时该冻结已到期" : `其余 ${n(freed)} 积分解冻`),
  },
  released: { en: ({ refReqId }) => `frees the hold ${refReqId}`, zh: ({ refReqId }) => `解冻 ${refReqId}` },
  nothing_to_release: {
    en: ({ refReqId }) => `frees nothing: ${refReqId} holds no points`,
    zh: ({ refReqId }) => `无需解冻：${refReqId} 没有冻结中的积分`,
  },
  voids_hold: {
    en: ({ refReqId }) => `came before the hold ${refReqId}, which will hold nothing`,
    zh: ({ refReqId }) => `先于冻结 ${refReqId} 到达，该冻结不会生效`,
  },
  hold_lapsed: {
    en: ({ refReqId }) => `the hold ${refReqId} ran out, with no CAPTURE or RELEASE`,
    zh: ({ refReqId }) => `冻结 ${refReqId} 到期，自动解冻`,
  },
  frozen: { en: () => "no points can be spent until it is unfrozen", zh: () => "解冻之前不能使用积分" },
  unfrozen: { en: () => "points can be spent again", zh: () => "可以重新使用积分" },
  status_overtaken: {
    en: () => "changes nothing: a later FREEZE or UNFREEZE had come first",
    zh: () => "未改变账户状态：发生得更晚的 FREEZE 或 UNFREEZE 已先到达",
  },
  closed: {
    en: ({ balance, pending }) =>
      `closes the account, and writes off ${balance < 0 ? "a debt" : "a balance"} of ${n(Math.abs(balance))}` +
      (pending > 0 ? ` and ${count(pending, "pending point")}` : ""),
    zh: ({ balance, pending }) =>
      `注销账户，清零${balance < 0 ? "欠积分" : "余额"} ${n(Math.abs(balance))}` +
      (pending > 0 ? `，待生效积分 ${n(pending)}` : ""),
  },
  part_of_closing: {
    en: ({ reqId }) => `part of ${reqId}, which closed the account`,
    zh: ({ reqId }) => `属于账户注销 ${reqId}`,
  },
  after_closing: { en: () => "changes nothing: the account is closed", zh: () => "账户已注销，积分不变" },
  erased: { en: () => "its details have been erased", zh: () => "明细已删除" },
  part_of_refund: {
    en: ({ reqId }) => `part of ${reqId}, which refunded the whole order`,
    zh: ({ reqId }) => `属于整单退款 ${reqId}`,
  },
  nothing_to_refund: {
    en: ({ refReqId, because }) => `nothing to refund: ${refReqId} ${VOIDED[because].en}`,
    zh: ({ refReqId, because }) => `无需退款：${refReqId} ${VOIDED[because].zh}`,
  },
  already_expired: {
    en: ({ points, ofEarn }) =>
      ofEarn
        ? `${count(points, "point")} of that earn had expired, and expired points are not taken back`
        : `it would have taken ${count(points, "more point")}, but expired points are not taken back`,
    zh: ({ points, ofEarn }) =>
      ofEarn
        ? `原单已有 ${n(points)} 积分过期，已过期的积分不再收回`
        : `另有应收回的 ${n(points)} 积分已过期，不再收回`,
  },
  repaid_debt: {
    en: ({ points, all }) =>
      all
        ? "all of it went to repay a debt"
        : `${count(points, "point")} of it went to repay a debt, and cannot expire`,
    zh: ({ points, all }) =>
      all ? "已全部用于偿还欠积分" : `其中 ${n(points)} 积分用于偿还欠积分，不涉及过期`,
  },
  opening_debt: { en: () => "a debt brought over from the older system", zh: () => "从旧系统迁入的欠积分" },
};
