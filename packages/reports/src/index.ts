export { type ClosingStep, DayCloser } from "./close.js";
export * from "./csv.js";
export { dayAt } from "./days.js";
export * from "./export.js";
export {
  ENTRY_TYPES,
  MOVEMENT,
  MOVEMENTS,
  type Movements,
  REPORT_GROUPS,
  type ReportGroup,
} from "./figures.js";
export * from "./query.js";
export * from "./report.js";
export * from "./statement/indexer.js";
export * from "./statement/lines.js";
export * from "./stations.js";
export * from "./table.js";
