/** A report's headings, on the page and in its CSV. In English, a CSV has the names of the API's fields instead. */
export const REPORT_IN_CHINESE = {
  movements: {
    imported: "迁入",
    earned: "获得",
    adjusted: "人工调整",
    redeemed: "使用",
    returned: "退还",
    takenBack: "收回",
    expired: "过期",
  },
  groups: { day: "日期", rule: "规则", station: "站点", category: "类别", type: "类型" },
  none: { day: "", rule: "无规则", station: "无站点", category: "无类别", type: "" },
  columns: { opening: "期初", closing: "期末" },
  total: "合计",
};
