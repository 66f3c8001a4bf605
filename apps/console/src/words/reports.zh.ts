import { REPORT_IN_CHINESE } from "@points-ledger/words";
import type { reportsEn } from "./reports.en";

const { movements, ...headings } = REPORT_IN_CHINESE;

export const reportsZh: typeof reportsEn = {
  movements,
  reports: {
    ...headings,
    title: "报表",
    lead: "应付积分：所有用户的可用、冻结与待生效积分之和",
    month: "月份",
    closed: "已结账",
    open: "未结账",
    closedHint: "这些数字不会再变。",
    openHint: "该月最后一天结账之前，这些数字仍可能变化。",
    asOf: (time) => `截至 ${time}。`,
    opening: "期初应付",
    closing: "期末应付",
    soFar: "目前应付",
    chart: "每日变动",
    wholeMonth: "全月",
    withoutImports: "图中不含迁入的余额",
    nothing: "该月没有积分变动",
    noRows: "没有明细",
    groupBy: "分组方式",
    by: { day: "按日", rule: "按规则", station: "按站点", category: "按类别", type: "按类型" },
    download: "下载 CSV",
  },
};
