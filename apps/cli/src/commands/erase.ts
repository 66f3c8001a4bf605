import {
  type Erasure,
  type ErasureRequest,
  eraseAccount,
  keepSpokenFor,
  mayErase,
} from "@points-ledger/ledger";
import { type Database, failureKind, rerunningRaces } from "@points-ledger/postgres";
import { eraseRowsOf, reqIdsInConflicts, reqIdsInRowsOf } from "@points-ledger/retry";
import { describeError, UsageError } from "@points-ledger/runtime";
import type { Command } from "commander";
import { actorOption, withDatabase } from "../invocation.js";
import { plural, print, readerIn } from "../print.js";

/** Far longer than a batch holds a row. The second limit frees the account if this process freezes. */
const LIMITS = "SET LOCAL lock_timeout = '5s'; SET LOCAL idle_in_transaction_session_timeout = '30s'";

export function addErase(program: Command): void {
  program
    .command("erase <user>")
    .description("remove a closed account's personal data, for good. Run it as the owner of the tables")
    .addOption(actorOption())
    .action((user: string, { by }: { by: string }, command: Command) => {
      const userId = user.trim();
      if (!userId) throw new UsageError("nothing was erased: the user's id is empty");
      return withDatabase(command, ["retry", "ledger"], async (db, clock, { TIME_ZONE: zone }) => {
        if (!(await mayErase(db)))
          throw new UsageError(
            "nothing was erased: DATABASE_URL must name the owner of the tables, who runs `points migrate`",
          );
        const { entries, rows, earlier } = await erase(db, { userId, actor: by, now: clock(), zone });
        if (earlier) {
          const time = readerIn(zone).time(new Date(earlier.time).toISOString());
          print(`${earlier.actor} first erased this user at ${time}.`);
        }
        print(
          `Erased user ${userId}: ${plural(entries, "entry", "entries")} and ${plural(rows, "stored message")}.`,
          "Copies of what was sent age out in 7 days. Logs, backups and other systems are yours to see to: docs/personal-data.md lists them.",
        );
      });
    });
}

/** One transaction, so it is all or nothing. */
export async function erase(
  db: Database,
  request: Omit<ErasureRequest, "failedReqIds">,
): Promise<Erasure & { rows: number }> {
  const { userId, now } = request;
  let mayHaveCommitted = false;
  try {
    return await rerunningRaces(() =>
      db.transaction(async (tx) => {
        await tx.query(LIMITS);
        const erasure = await eraseAccount(tx, {
          ...request,
          failedReqIds: await reqIdsInRowsOf(tx, userId),
        });
        await keepSpokenFor(tx, await reqIdsInConflicts(tx, userId, erasure.reqIds), now);
        const rows = await eraseRowsOf(tx, userId, erasure.reqIds, now);
        mayHaveCommitted = true;
        return { ...erasure, rows };
      }),
    );
  } catch (error) {
    const why =
      failureKind(error) === "locked"
        ? "another transaction holds some of this user's rows. Find it in pg_stat_activity, and try again"
        : describeError(error);
    throw new Error(
      `${mayHaveCommitted ? "the commit was not confirmed, so run this again" : "nothing was erased"}: ${why}`,
    );
  }
}
