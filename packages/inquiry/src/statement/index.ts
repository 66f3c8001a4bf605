export type { StatementLine } from "./describe.js";
export * from "./statement.js";
