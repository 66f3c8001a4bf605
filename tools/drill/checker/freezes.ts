import type { Entry } from "./tables.js";
import type { Problem } from "./verdict.js";

/** No spend goes ahead while, of the FREEZEs and UNFREEZEs that have arrived, a FREEZE happened last. */
export function checkFreezes(entries: Entry[]): Problem[] {
  const problems: Problem[] = [];
  let latest: Entry | undefined;
  for (const entry of entries) {
    const { userId, seq, type, eventTime } = entry;
    if (latest?.userId !== userId) latest = undefined;
    const latestAt = latest?.eventTime ?? 0;
    if ((type === "FREEZE" && eventTime >= latestAt) || (type === "UNFREEZE" && eventTime > latestAt))
      latest = entry;
    else if (latest?.type === "FREEZE" && (type === "DEDUCT" || type === "HOLD"))
      problems.push({ kind: "wrong", detail: `entry ${seq} of ${userId} spends from a frozen account` });
  }
  return problems;
}
