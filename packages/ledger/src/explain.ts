import { type EntryRemark, iso, type StoredEntry } from "./decide/remarks.js";
import { explainAwards } from "./decide/types/earn.js";
import { behaviourOf } from "./decide/types/index.js";
import { withRepaidDebt } from "./explain-debt.js";

/** Why an entry is for the points that it is, from what was stored when it was decided. */
export function explainEntry(entry: StoredEntry): EntryRemark[] {
  if (entry.detail?.erased) return [{ kind: "erased" }];
  if (entry.detail?.afterClosing) return [{ kind: "after_closing" }];
  const remarks = entry.type === "CLOSE" ? remarksOn(entry) : withRepaidDebt(remarksOn(entry), entry);
  const title = entry.detail?.statementTitle;
  return title ? [...remarks, { kind: "titled", title }] : remarks;
}

function remarksOn(entry: StoredEntry): EntryRemark[] {
  const time = entry.eventTime.toISOString();
  if (entry.type === "EXPIRE") return [{ kind: entry.point > 0 ? "unexpired" : "expired", time }];
  if (entry.type === "CORRECT") {
    const { of: refReqId = "", corrected: { rulesVersion = 0, awards = [] } = {} } = entry.detail ?? {};
    return [{ kind: "corrected", refReqId, correction: -rulesVersion }, ...explainAwards(awards, true)];
  }
  if (entry.type === "MATURE") return [{ kind: "matured", refReqId: entry.detail?.of ?? "" }];
  if (entry.type === "IMPORT" && entry.detail?.imported !== undefined)
    return [{ kind: "older_history", points: entry.detail.imported, reqId: entry.detail.of }];
  if (entry.type === "IMPORT" && entry.point < 0) return [{ kind: "opening_debt" }];
  if (entry.type === "IMPORT") return [{ kind: "opening_balance", expiresAt: iso(entry.detail?.expiresAt) }];
  if (entry.detail?.imported !== undefined) return [{ kind: "paid_before", points: entry.detail.imported }];
  return behaviourOf(entry.type).explain(entry);
}
