// Whether the ledger is a shadow is kept in the database, so that no role or command can be started without knowing.
import type { Database, Sql } from "@points-ledger/postgres";
import { gathered, type Shadow, type ShadowRun } from "@points-ledger/runtime";

/** The latest run, even if it has ended. */
export async function readShadowRun(db: Sql): Promise<ShadowRun | undefined> {
  const [row] = await db.query<{ value: string }>("SELECT value FROM point_setting WHERE name = 'shadow'");
  return row && JSON.parse(row.value);
}

/** Does nothing unless `from` is what is recorded, so that of two commands at once only one has its way. */
export async function moveShadowRun(
  db: Database,
  from: ShadowRun | undefined,
  to: ShadowRun | undefined,
): Promise<void> {
  const [before, after] = [from, to].map((run) => JSON.stringify(run));
  const moved = await db.transaction((tx) =>
    after === undefined
      ? tx.query("DELETE FROM point_setting WHERE name = 'shadow' AND value = $1 RETURNING 1", [before])
      : tx.query(
          `INSERT INTO point_setting VALUES ('shadow', $2)
           ON CONFLICT (name) DO UPDATE SET value = $2 WHERE point_setting.value IN ($1, $2) RETURNING 1`,
          [before ?? null, after],
        ),
  );
  if (moved.length === 0) throw new Error("another points shadow command is at work");
}

/** From `ending` on the ledger is the live system, and only its old queue is left to empty. */
export function isShadow(run: ShadowRun | undefined): boolean {
  return run?.phase === "starting" || run?.phase === "running";
}

/** Undefined unless the ledger is a shadow. */
export async function readShadow(db: Database): Promise<Shadow | undefined> {
  const read = () => db.transaction(readShadowRun).then((run) => (isShadow(run) ? run : undefined));
  const shadow: Shadow = {
    run: await read(),
    refresh: gathered<void, void>(1, async (callers) => {
      shadow.run &&= await read();
      return callers;
    }),
  };
  return shadow.run && shadow;
}
