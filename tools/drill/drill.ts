import { TimedOut, WAIT_LIMIT_MS } from "./bounded-waits.js";
import type { Evidence } from "./checker/evidence.js";
import { wasTold } from "./checker/stalls.js";
import type { Verdict } from "./checker/verdict.js";
import { Miscarried } from "./faults/fault.js";
import { MAIL_WITHIN_MS } from "./faults/outage.js";
import type { PlannedFault } from "./faults/plan.js";
import { Random } from "./random.js";
import { measureRecovery, type Recovery } from "./recovery.js";
import type { Rig } from "./rig/rig.js";
import { settle } from "./settle.js";
import { LEAST_PER_SECOND, Traffic } from "./traffic/traffic.js";

/** Events go on being sent for about this long after the last fault. */
const TAIL_SECONDS = 3;

export interface DrillOptions {
  /** At least this many: the flow never stops while there are faults to come. */
  events: number;
  /** In an outage, the flow is at its least once this many are on their way. */
  backlog: number;
  seed: number;
  plan: PlannedFault[];
  /** How long the product must stay idle at the end. It may be short only if no fault leaves a link silent. */
  stragglersMs?: number;
  onFault?(fault: InflictedFault, sent: number): void;
  onChecking?(): void;
}

export interface InflictedFault {
  number: number;
  kind: string;
  hit: string;
  /** It had no visible effect, or what it waited for never came. `hit` says which. */
  failed?: true;
  recoveries: Recovery[];
}

export interface DrillResult {
  sent: number;
  rolledBack: number;
  faults: InflictedFault[];
  evidence: Evidence;
  verdict: Verdict;
}

/** Rejects if a server does not come back, or a process dies that no fault killed. */
export async function runDrill(rig: Rig, options: DrillOptions): Promise<DrillResult> {
  const traffic = new Traffic(rig, options.seed, options.backlog);
  try {
    const faults = await sendUnderFaults(rig, traffic, options);
    traffic.perSecond = 0;
    await rig.wait.until("every send to be answered", () => traffic.unanswered === 0);
    options.onChecking?.();
    const { foreignService, clients, services, mails, stalls, losses, flow } = rig;
    const { timers, changes } = foreignService;
    const seen = {
      ...{ timers, changes, mails, stalls, losses },
      promised: traffic.expected,
      answers: clients.answers,
      periodsCorrected: flow.openPeriod,
    };
    const rolledBack = services.transaction.answers["rolled-back"] + services.mysql.answers["rolled-back"];
    return { sent: traffic.sent, rolledBack, faults, ...(await settle(rig, seen, options.stragglersMs)) };
  } finally {
    traffic.stop();
  }
}

async function sendUnderFaults(rig: Rig, traffic: Traffic, options: DrillOptions): Promise<InflictedFault[]> {
  const { events, seed, plan, onFault } = options;
  const random = new Random(seed, "faults");
  const faults: InflictedFault[] = [];
  let secondsLeft = plan.reduce((sum, fault) => sum + fault.seconds, TAIL_SECONDS);
  const evenRate = events / secondsLeft;
  // Faults take more or less time than planned. The rate makes up for that, within bounds that keep the load even.
  function pace(): void {
    const needed = (events - traffic.sent) / secondsLeft;
    traffic.perSecond = Math.max(Math.min(needed, evenRate * 1.5), evenRate / 2, LEAST_PER_SECOND);
  }

  pace();
  await measureRecovery(rig, traffic);
  for (const planned of plan) {
    const number = faults.length + 1;
    const fault = await seeThrough(rig, traffic, random, planned).catch((cause) => {
      throw new Error(`fault ${number}, ${planned.kind}: ${cause.message}`, { cause });
    });
    faults.push({ number, ...fault });
    onFault?.({ number, ...fault }, traffic.sent);
    secondsLeft -= planned.seconds;
    pace();
  }
  const limitMs = WAIT_LIMIT_MS + (1000 * Math.max(events - traffic.sent, 0)) / LEAST_PER_SECOND;
  await rig.wait.until("the last events to be sent", () => traffic.sent >= events, Math.ceil(limitMs));
  return faults;
}

async function seeThrough(
  rig: Rig,
  traffic: Traffic,
  random: Random,
  { kind, turn, inflict }: PlannedFault,
): Promise<Omit<InflictedFault, "number">> {
  const recoveries: Recovery[] = [];
  const awaitRecovery = async () => void recoveries.push(...(await measureRecovery(rig, traffic)));
  const earlierStalls = rig.stalls.length;
  const outcome = await inflict({
    ...rig,
    random,
    turn,
    awaitRecovery,
    probe: (way) => traffic.probe(way),
    tell: (story) => traffic.tell(story),
  }).then(
    (hit) => ({ hit }),
    (error) => {
      if (error instanceof TimedOut || error instanceof Miscarried)
        return { hit: error.message, failed: true as const };
      throw error;
    },
  );
  await awaitRecovery();
  // The next fault may kill the job that owes it. The checker judges whether it came.
  for (const { trouble, ended } of rig.stalls.slice(earlierStalls))
    await rig.wait.atMost(MAIL_WITHIN_MS, () => wasTold(rig.mails, trouble, "over", ended));
  return { kind, recoveries, ...outcome };
}
