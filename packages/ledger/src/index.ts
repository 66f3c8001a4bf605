export { type CorrectionResult, correctEarns } from "./correction/correct.js";
export * from "./correction/list.js";
export type { AccountStatus } from "./decide/account.js";
export type { Cause, Declined, TargetName } from "./decide/cause.js";
export { awaitedReqId } from "./decide/early.js";
export type { Detail, EntryType } from "./decide/facts.js";
export * from "./decide/posting.js";
export type { EntryRemark } from "./decide/remarks.js";
export * from "./erase/erase.js";
export { areErasedAtCommit } from "./erase/erased.js";
export { keepSpokenFor } from "./erase/keys.js";
export * from "./explain.js";
export * from "./feed/batches.js";
export * from "./feed/find-notices.js";
export * from "./feed/notice-window.js";
export * from "./feed/send-notices.js";
export * from "./feed/switch.js";
export * from "./foresee.js";
export * from "./import/import.js";
export * from "./ledger.js";
export { AWARDS, fromExpiringOf } from "./older/details.js";
export { takenBy01 } from "./older/taken.js";
export { stepsInCode } from "./older/upgrade.js";
export * from "./quote.js";
export * from "./reads/balance.js";
export * from "./reads/budgets.js";
export * from "./reads/every-account.js";
export * from "./reads/expired.js";
export * from "./reads/exported-entry.js";
export { inFull } from "./reads/in-full.js";
export * from "./reads/look-up.js";
export * from "./reads/progress.js";
export * from "./reads/verify.js";
export * from "./schema.js";
export * from "./simulation/estimate.js";
export * from "./simulation/sample.js";
export * from "./simulation/simulate.js";
export { PeriodTooLongError } from "./simulation/tallies.js";
export { lockedAccounts, openAccounts } from "./store/accounts.js";
export { type Activity, purgeActivity, readActivity } from "./store/activity.js";
export { withJudgement } from "./store/judgement.js";
export { accountsDueBy, type DueAccount } from "./store/overdue.js";
export {
  applyRules,
  MOST_RULES_BYTES,
  RulesCache,
  type RulesVersion,
  rulesCacheOf,
  rulesInForce,
  rulesVersion,
  rulesVersions,
  type VersionHeading,
} from "./store/rules.js";
export {
  type DueTask,
  dueTasks,
  nextDueTime,
  releaseFreeTasks,
  releaseTasks,
  type TaskKind,
} from "./store/tasks.js";
export { writeNothing } from "./store/write-nothing.js";
