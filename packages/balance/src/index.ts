export { type PackedPage, packPage, type SortKey, unpackPage } from "./page.js";
export * from "./paged-list.js";
export * from "./points.js";
export * from "./rule.js";
