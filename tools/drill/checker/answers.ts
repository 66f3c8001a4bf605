import type { Evidence, HttpAnswer } from "./evidence.js";
import type { Entry } from "./tables.js";
import { Unclaimed } from "./unclaimed.js";
import type { Problem } from "./verdict.js";

const STATUS_OF: Record<string, number> = {
  applied: 201,
  duplicate: 200,
  scheduled: 202,
  waiting: 202,
  refused: 422,
};

/** What the API told its clients is what the ledger has, and the checkouts of a story were told what they should be. */
export function checkAnswers({ answers, promised }: Evidence, entries: Entry[]): Problem[] {
  const named = new Set(answers.map(({ reqId, firstReqId }) => firstReqId ?? reqId));
  const entryOf = new Map(entries.filter(({ reqId }) => named.has(reqId)).map((one) => [one.reqId, one]));
  const problems: Problem[] = [];
  const toldApplied = new Set<string>();

  for (const answer of answers) {
    const note = (kind: Problem["kind"], what: string) =>
      problems.push({ kind, detail: `the answer ${JSON.stringify(answer)} ${what}` });
    const { reqId, firstReqId = reqId, status, outcome = "", point, balance } = answer;
    const entry = entryOf.get(firstReqId);
    if (STATUS_OF[outcome] !== status) note("wrong", "is not one for a good event");
    else if (outcome === "refused" && entry) note("unpromised", "was no, and the event has an entry");
    else if (point !== undefined && !entry) note("lost", "was yes, and the event has no entry");
    else if (point !== undefined && point !== entry?.point)
      note("wrong", `should say ${entry?.point} points`);
    else if (outcome === "applied" && entry?.type === "DEDUCT" && balance !== entry.balanceAfter)
      note("wrong", `should say a balance of ${entry.balanceAfter}`);
    if (outcome !== "applied") continue;
    if (toldApplied.has(reqId)) note("doubled", "was given twice");
    toldApplied.add(reqId);
  }

  const byReqId = new Unclaimed(answers, ({ reqId }) => reqId);
  for (const one of promised) {
    if (one.kind !== "checkouts") continue;
    // A checkout that is posted twice must be told the same twice.
    const told = one.reqIds.map((reqId) => [...new Set(byReqId.claim(reqId).map(inAWord))].join(" and "));
    if (!one.told.some((allowed) => allowed.join() === told.join()))
      problems.push({ kind: "wrong", detail: `the checkouts ${one.reqIds} were told ${told}` });
  }
  return problems;
}

function inAWord({ outcome, cause }: HttpAnswer): string | undefined {
  return outcome === "applied" || outcome === "duplicate" ? "yes" : cause;
}
