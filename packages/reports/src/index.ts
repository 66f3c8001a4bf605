export { type ClosingStep, DayCloser } from "./close.js";
export { MOVEMENT, MOVEMENTS, type Movements, OWED, REPORT_GROUPS, type ReportGroup } from "./figures.js";
export * from "./query.js";
export * from "./report.js";
export * from "./table.js";
