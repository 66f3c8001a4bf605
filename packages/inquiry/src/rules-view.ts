import type { RulesVersion, VersionHeading } from "@points-ledger/ledger";
import type { Rules } from "@points-ledger/rules";

/** The defaults have no author or time. */
export interface VersionView {
  version: number;
  author: string | null;
  /** ISO 8601. */
  createTime: string | null;
}

/** A version of the rules as people see it. */
export interface RulesView extends VersionView, Rules {
  source: string;
}

export function viewVersion({ version, author, createTime }: VersionHeading): VersionView {
  return { version, author, createTime: createTime === null ? null : new Date(createTime).toISOString() };
}

export function viewRules(stored: RulesVersion): RulesView {
  return { ...viewVersion(stored), ...stored.rules, source: stored.source };
}
