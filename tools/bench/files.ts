// Times `points import`, `points reconcile` and `points export` on a private PostgreSQL with its default settings.
import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { type Finished, runPoints } from "@points-ledger/test-kit/points-process";
import { startPostgres } from "@points-ledger/test-kit/servers";
import { history, latestOrders, takeover } from "./workloads/takeover.js";

const { values } = parseArgs({
  options: {
    scale: { type: "string", default: "1" },
    again: { type: "boolean" },
    verify: { type: "boolean" },
  },
});
const scaled = (count: number): number => Math.ceil(count * Number(values.scale));
const size = { users: scaled(2_000_000), orders: scaled(5_000_000) };
const [reconciled, missing] = [scaled(1_000_000), scaled(1_000)];
const n = (count: number): string => count.toLocaleString("en");

const TELL_MEMORY =
  "--import=data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";

const folder = await mkdtemp(join(tmpdir(), "points-bench-"));
const postgres = await startPostgres();
const cleanUp = (): Promise<unknown> =>
  Promise.all([postgres.dispose(), rm(folder, { recursive: true, force: true })]);
for (const signal of ["SIGINT", "SIGTERM"] as const)
  process.on(signal, () => cleanUp().then(() => process.exit(128 + constants.signals[signal])));

async function fileOf(name: string, lines: Iterable<string>): Promise<string> {
  function* pieces(): Generator<string> {
    const piece: string[] = [];
    for (const line of lines) if (piece.push(`${line}\n`) === 10_000) yield piece.splice(0).join("");
    yield piece.join("");
  }
  await writeFile(join(folder, name), pieces());
  return join(folder, name);
}

async function timed(
  title: string,
  args: string[],
  expectedCode = 0,
  onOutput?: (bytes: Buffer) => void,
): Promise<Finished> {
  const start = performance.now();
  const finished = await runPoints(
    args,
    { DATABASE_URL: postgres.url },
    { nodeArgs: [TELL_MEMORY], onOutput },
  );
  const seconds = (performance.now() - start) / 1000;
  assert.equal(finished.code, expectedCode, finished.stderr);
  const megabytes = (Number(/peak (\d+)/.exec(finished.stderr)?.[1]) * 1024) / 1e6;
  console.log(`| ${title} | ${seconds.toFixed(1)} s | ${megabytes.toFixed(0)} MB |`);
  return finished;
}

async function timedExport(of: string, format: string, rows: number): Promise<void> {
  let lines = 0;
  await timed(`export ${n(rows)} ${of} with ${format}`, ["export", of, format], 0, (bytes) => {
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) lines++;
  });
  assert.equal(lines, rows + Number(format === "--csv"));
}

try {
  assert.equal((await runPoints(["migrate"], { DATABASE_URL: postgres.url })).code, 0);
  const file = await fileOf("takeover.csv", takeover(size));
  const orders = await fileOf("orders.csv", latestOrders(size, reconciled, missing));
  console.log("| command | time | its peak memory |\n|---|---|---|");

  const imported = await timed(`import ${n(size.users)} users and ${n(size.orders)} paid orders`, [
    "import",
    file,
  ]);
  assert.match(imported.stdout, new RegExp(`Imported ${n(size.users)} users, ${n(size.orders)} paid orders`));
  const counts = JSON.parse(
    (await timed(`reconcile ${n(reconciled)} lines`, ["reconcile", orders, "--json"], 1)).stdout,
  );
  assert.deepEqual([counts.applied, counts.missing], [reconciled - missing, missing]);
  const dates = size.users + Math.ceil(size.users / 2);
  await timedExport("entries", "--csv", dates + size.orders);
  await timedExport("entries", "--json", dates + size.orders);
  await timedExport("balances", "--csv", size.users);
  await timedExport("expiries", "--csv", dates);
  const lines = await timed(`import ${n(size.orders)} lines of history`, [
    "import",
    await fileOf("history.csv", history(size)),
  ]);
  assert.match(lines.stdout, new RegExp(`${n(size.orders)} history lines`));
  if (values.again)
    assert.match((await timed("the same import again", ["import", file])).stdout, /Imported 0 users, 0 paid/);
  if (values.verify) await timed("verify", ["verify"]);
} finally {
  await cleanUp();
}
