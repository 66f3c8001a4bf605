import type { Evidence } from "./evidence.js";
import type { Left } from "./rule.js";
import type { Entry } from "./tables.js";
import type { Problem } from "./verdict.js";

/**
 * What `points export` says of each account is what its entries add up to, and has the status that was promised. For a
 * user with a history it is also what the rule leaves. Nobody else has points that are still to expire.
 */
export function checkExports(
  { exported, promised }: Evidence,
  entries: Entry[],
  byRule: Map<string, Left & { held: number }>,
): Problem[] {
  const frozen = new Set(promised.flatMap((one) => (one.kind === "account" && one.frozen ? one.userId : [])));
  const wrong: string[] = [];
  let sums = { balance: 0, held: 0, pending: 0 };
  for (const [index, { userId, point, held, pending }] of entries.entries()) {
    sums = { balance: sums.balance + point, held: sums.held + held, pending: sums.pending + pending };
    if (entries[index + 1]?.userId === userId) continue;

    const compare = (source: string, right: object): void => {
      for (const [name, value] of Object.entries(right)) {
        const found = name === "expiries" ? (exported.expiries.get(userId) ?? []) : account?.[name];
        const [is, should] = [JSON.stringify(found), JSON.stringify(value)];
        if (is !== should) wrong.push(`${userId} has ${name} ${is}, and by ${source} ${should}`);
      }
    };
    const account: Record<string, unknown> | undefined = exported.balances.get(userId);
    compare("its entries", sums);
    compare("its freezes", { status: frozen.has(userId) ? "frozen" : "active" });
    compare("the rule", byRule.get(userId) ?? { expiries: [] });
    sums = { balance: 0, held: 0, pending: 0 };
  }
  return wrong.map((detail) => ({ kind: "wrong", detail }));
}
