import { PROBLEM_KINDS } from "./checker/verdict.js";
import type { DrillResult, InflictedFault } from "./drill.js";
import { slowest } from "./recovery.js";

const RECOVERY_TARGET_MS = 10_000;
const EXAMPLES_PER_KIND = 5;

const figure = (count: number): string => count.toLocaleString("en-US");
const seconds = (ms = 0): string => `${(ms / 1000).toFixed(1)} s`;
const row = (name: string, value: string): string => `${name.padEnd(18)}${value.padStart(9)}`;

export function faultLine({ number, kind, hit, recoveries }: InflictedFault, sent: number): string {
  const recovery = seconds(slowest(recoveries)?.ms).padStart(6);
  const progress = `${figure(sent).padStart(9)} sent`;
  const clock = new Date().toISOString().slice(11, 19);
  const line = `${clock} ${String(number).padStart(3)}  ${kind.padEnd(18)}  flowing after ${recovery}  ${progress}  ${hit}`;
  const { ms = 0, backlogs = [] } = slowest(recoveries) ?? {};
  if (ms <= RECOVERY_TARGET_MS) return line;
  const ways = recoveries.map(({ way, ms }) => `${way} ${seconds(ms)}`).join(", ");
  return [line, ways, ...backlogs].join("\n              ");
}

export function report({ sent, rolledBack, faults, verdict }: DrillResult): {
  text: string;
  passed: boolean;
} {
  const recoveries = faults.flatMap(({ number, kind, recoveries }) =>
    recoveries.map((recovery) => ({ ...recovery, fault: `fault ${number}, ${kind}` })),
  );
  const byWay = [...new Set(recoveries.map(({ way }) => way))].flatMap(
    (name) => slowest(recoveries.filter(({ way }) => way === name)) ?? [],
  );
  const problems = PROBLEM_KINDS.map((kind) => ({
    kind,
    found: verdict.problems.filter((problem) => problem.kind === kind),
  }));
  const misses = [
    ...problems.flatMap(({ kind, found }) =>
      found.slice(0, EXAMPLES_PER_KIND).map(({ detail }) => `${kind}: ${detail}`),
    ),
    ...faults.flatMap(({ number, kind, hit, failed }) => (failed ? `fault ${number}, ${kind}: ${hit}` : [])),
    ...recoveries
      .filter(({ ms }) => ms > RECOVERY_TARGET_MS)
      .map(({ way, ms, fault }) => `slow: ${way} took ${seconds(ms)} after ${fault}`),
  ];
  const counts = {
    faults: faults.length,
    sent,
    "rolled back": rolledBack,
    ...verdict.counts,
    "void, and purged": verdict.excused,
  };
  const lines = [
    ...Object.entries(counts).map(([name, count]) => row(name, figure(count))),
    "",
    ...problems.map(({ kind, found }) => row(kind, figure(found.length))),
    "",
    `${row("longest recovery", seconds(slowest(byWay)?.ms))}  target ${seconds(RECOVERY_TARGET_MS)}`,
    ...byWay.map(({ way, ms, fault }) => `${row(`  ${way}`, seconds(ms))}  ${fault}`),
    "",
    ...misses,
    misses.length === 0 ? "PASSED" : "FAILED",
  ];
  return { text: lines.join("\n"), passed: misses.length === 0 };
}
