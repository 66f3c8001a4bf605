// Repairs what a bad version of the rules gave: a simulation finds the earns that differ, and the ledger corrects each.
import { type Database, failureKind, rerunningRaces, type Sql } from "@points-ledger/postgres";
import { Calendar, type CorrectedSpan, parseDraft, type Rules, withBudgetsOf } from "@points-ledger/rules";
import { type Corrected, type CorrectionPosting, isSameJudgement } from "../decide/correct.js";
import type { Deferred, Outcome } from "../decide/posting.js";
import { foresee } from "../foresee.js";
import type { Ledger } from "../ledger.js";
import { type Progress, replayIn } from "../simulation/simulate.js";
import { recordCorrection, rulesCacheOf, rulesInForce } from "../store/rules.js";
import { openStage, type StagedEarn, stagedUsers, stageEarns } from "./stage.js";
import { type CorrectionTotals, Totals } from "./totals.js";

export interface CorrectionRequest extends CorrectedSpan {
  source: string;
  actor: string;
  note: string;
  dryRun?: boolean;
}

export interface Corrector {
  /** It must allow long statements. */
  db: Database;
  ledger: Ledger;
  clock: () => number;
  zone: string;
  onProgress?(step: "checking" | "judging" | "correcting", progress: Progress): void;
}

export interface CorrectionResult extends CorrectionTotals {
  /** Its number. Absent in a dry run. */
  correction?: number;
  /** The earns of that time, but for those of closed accounts. */
  judged: number;
}

/** An account that is locked for longer must not keep its neighbours locked. It is then tried alone. */
const LOCK_WAIT_MS = 1_000;
/** After this long with one account locked, the run ends. The next goes on from there. */
const LONGEST_LOCKED_MS = 60_000;
/** Below any that is recorded, so that a dry run shows what a new correction would do. */
const UNRECORDED = Number.MIN_SAFE_INTEGER;

/** Throws, with nothing changed, if the file has a mistake or could not decide one of the earns. It may be run again. */
export async function correctEarns(
  corrector: Corrector,
  request: CorrectionRequest,
): Promise<CorrectionResult> {
  const { db, clock, onProgress } = corrector;
  const { source, actor, note, dryRun } = request;
  const rules = withBudgetsOf((await rulesInForce(db)).rules, parseDraft(source));
  let version = UNRECORDED;
  if (!dryRun) {
    const { declined } = await db.transaction((tx) => judgeAgain(tx, corrector, request, rules));
    assertAllDecided(declined);
    // From here on the file decides late events. So the earns are read once more, and then none is missed.
    version = await recordCorrection(db, request, clock());
  }

  return db.transaction(async (tx) => {
    await openStage(tx);
    const { judged, declined, staged } = await judgeAgain(tx, corrector, request, rules, version);
    // In a real run, an earn that is declined only now came since the check. It keeps what it has.
    if (dryRun) assertAllDecided(declined);
    const totals = new Totals();
    let done = 0;
    for await (const users of stagedUsers(tx)) {
      const postings = [...users].map(
        ([userId, earns]): CorrectionPosting => ({ kind: "correction", userId, earns, rules, actor, note }),
      );
      for (const [index, corrected] of (await postAll(corrector, postings, dryRun)).entries()) {
        const { userId, earns } = postings[index] as CorrectionPosting;
        totals.add(userId, corrected);
        done += earns.length;
      }
      onProgress?.("correcting", { done, total: staged });
    }
    return { correction: dryRun ? undefined : -version, judged, ...totals.result() };
  });
}

/** With a `version`, it stages the earns that differ, as judged under that. */
async function judgeAgain(
  tx: Sql,
  { db, zone, onProgress }: Corrector,
  { start, end, userId }: CorrectedSpan,
  rules: Rules,
  version?: number,
): Promise<{ judged: number; declined?: number; staged: number }> {
  const differing: StagedEarn[] = [];
  let staged = 0;
  const span = { start, end, userId, isCorrection: true };
  const { events, declined } = await replayIn(tx, rulesCacheOf(db), rules, span, zone, {
    onProgress: (progress) => onProgress?.(version === undefined ? "checking" : "judging", progress),
    onJudged({ userId, seq, detail }, judgement) {
      if (version !== undefined && !isSameJudgement(detail, judgement))
        differing.push({ userId, seq, judgement: { ...judgement, rulesVersion: version } });
    },
    afterPage() {
      staged += differing.length;
      return stageEarns(tx, differing.splice(0));
    },
  });
  return { judged: events, declined, staged };
}

function assertAllDecided(declined = 0): void {
  if (declined > 0)
    throw new Error(
      `nothing was changed: the file cannot decide ${declined} of those earns. It lacks their pay method or action, or gives them too many points`,
    );
}

/** Together, and then one at a time those that are locked, or too long to share a transaction. */
async function postAll(
  corrector: Corrector,
  postings: CorrectionPosting[],
  dryRun = false,
): Promise<Corrected[]> {
  const post = (some: CorrectionPosting[]): Promise<(Outcome | Deferred)[]> =>
    (dryRun ? foreseen : written)(corrector, some).catch((error) =>
      failureKind(error) === "locked" ? [] : Promise.reject(error),
    );
  const outcomes = await post(postings);
  const results: Corrected[] = [];
  for (const [index, posting] of postings.entries()) {
    let outcome: Outcome | Deferred | undefined = outcomes[index];
    let triedSince = corrector.clock();
    while (outcome?.outcome !== "applied") {
      [outcome] = await post([posting]);
      if (outcome) triedSince = corrector.clock();
      else if (corrector.clock() - triedSince >= LONGEST_LOCKED_MS)
        throw new Error(
          `another transaction has held the account of user ${posting.userId} for a minute, so not all earns are corrected: end it, and run this again`,
        );
      if (dryRun && outcome?.outcome !== "applied")
        throw new Error(
          `user ${posting.userId} has thousands of overdue expiries: let the scheduler write those first`,
        );
    }
    results.push(outcome.corrected as Corrected);
  }
  return results;
}

async function foreseen(
  { db, clock, zone }: Corrector,
  postings: CorrectionPosting[],
): Promise<(Outcome | Deferred)[]> {
  return (await foresee(db, postings, { now: clock(), calendar: new Calendar(zone), maxEventAge: Infinity }))
    .outcomes;
}

function written({ db, ledger }: Corrector, postings: CorrectionPosting[]): Promise<(Outcome | Deferred)[]> {
  return rerunningRaces(() =>
    db.transaction(async (tx) => {
      tx.withCommit(tx.query(`SET LOCAL lock_timeout = ${LOCK_WAIT_MS}`));
      return (await ledger.post(tx, postings)).outcomes;
    }),
  );
}
