import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { promisify } from "node:util";
import { POINTS_BIN } from "@points-ledger/test-kit/points-process";
import { correctionOf, postedBonus } from "../traffic/bonuses.js";
import { type Fault, type FaultContext, Miscarried } from "./fault.js";

/** It reads the whole ledger several times, since its period began before the drill did. */
const LIMIT_MS = 600_000;
const RECORDED = "SELECT count(*)::int FROM point_rules WHERE version < 0";

function startCorrection({ postgres }: FaultContext, period: number) {
  const { from, to, file } = correctionOf(period);
  const span = Object.entries({ from, to }).map(
    ([name, time]) => `--${name}=${new Date(time).toISOString()}`,
  );
  const running = promisify(execFile)(
    process.execPath,
    [POINTS_BIN, "rules", "correct", "-", ...span, "--note=the bonus was wrong", "--by=drill", "--json"],
    { cwd: tmpdir(), env: { PATH: process.env.PATH, DATABASE_URL: postgres.primary.url } },
  );
  running.child.stdin?.on("error", () => {}).end(file);
  const ended = running.catch(({ code, signal, stderr }) => {
    throw new Miscarried(`points rules correct ended with ${code ?? signal}: ${stderr}`);
  });
  // One that is killed on purpose is not awaited.
  ended.catch(() => {});
  return { ended, kill: () => running.child.kill("SIGKILL"), isOver: () => running.child.exitCode !== null };
}

/** Corrects the period that has been open until now. Every other time, a first run is killed once it has been recorded. */
export const correctRules: Fault = {
  seconds: 8,
  async inflict(context) {
    const { db, wait, flow, turn, tell, awaitRecovery } = context;
    await wait.for("a bonus to correct", tell(postedBonus));
    const period = flow.openPeriod++;
    const recorded = async (): Promise<number> => (await db.query(RECORDED)).rows[0].count;
    const before = await recorded();
    let run = startCorrection(context, period);
    try {
      await wait.until(
        "the correction to be recorded",
        async () => run.isOver() || (await recorded()) > before,
        LIMIT_MS,
      );
      const isKilled = turn % 2 === 1 && run.kill();
      if (isKilled) run = startCorrection(context, period);
      // It must hold up no consumer.
      await awaitRecovery();
      await wait.for("the correction to end", run.ended, LIMIT_MS);
      const { earns, users } = JSON.parse((await run.ended).stdout);
      return `${earns} earns of ${users} users${isKilled ? ", after a run that was killed" : ""}`;
    } finally {
      run.kill();
    }
  },
};
