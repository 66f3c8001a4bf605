import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readArguments } from "./arguments.js";
import { runDrill } from "./drill.js";
import { faultLine, report } from "./report.js";
import { startRig } from "./rig/rig.js";
import { SHORTENED } from "./rig/settings.js";
import { Teardown } from "./rig/teardown.js";

const { cluster, ...options } = readArguments();
const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());

const began = Date.now();
const shortened = Object.entries(SHORTENED).map(([name, value]) => `${name}=${value}`);
console.log(
  `Seed ${options.seed}: at least ${options.events.toLocaleString("en-US")} events under ` +
    `${options.plan.length} faults, on ${cluster ? "a cluster" : "single servers"}, with a backlog of up to ${options.backlog}.\n` +
    `Default settings, except ${shortened.join(" ")}\n`,
);

const folder = await mkdtemp(join(tmpdir(), "points-drill-"));
const teardown = new Teardown();
let passed = false;
try {
  const rig = await startRig({ cluster, folder, teardown, interrupted: interruption.signal });
  const result = await runDrill(rig, {
    ...options,
    onFault: (fault, sent) => console.log(faultLine(fault, sent)),
    onChecking: () => console.log("All is sent. Waiting for the product to finish, and checking."),
  });
  const summary = report(result);
  console.log(`\n${summary.text} in ${Math.round((Date.now() - began) / 1000)} s`);
  passed = summary.passed;
} catch (error) {
  if (!interruption.signal.aborted) console.error(`\nFAILED: ${(error as Error).message}`);
} finally {
  await teardown.run();
}

if (passed || interruption.signal.aborted) await rm(folder, { recursive: true });
else console.error(`The producers' journals and the roles' log are in ${folder}`);
process.exitCode = passed ? 0 : interruption.signal.aborted ? 130 : 1;
