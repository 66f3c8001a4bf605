import { randomInt } from "node:crypto";
import { getHeapStatistics } from "node:v8";
import { Command, InvalidArgumentError } from "commander";
import { faultKinds, type PlannedFault, planFaults } from "./faults/plan.js";

const ROUNDS = 3;
/** What the evidence and the checker keep of an event, with room for garbage. */
const HEAP_PER_EVENT = 2_000;

export interface Arguments {
  events: number;
  backlog: number;
  seed: number;
  cluster: boolean;
  plan: PlannedFault[];
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

/** Exits with 2 for a wrong call. */
export function readArguments(): Arguments {
  const command: Command = new Command("npm run drill --")
    .description("Sends events through a private deployment while breaking it, and checks every promise.")
    .option("--events <count>", "send at least this many", wholeNumber, 500_000)
    .option("--faults <count>", `inflict this many (default: ${ROUNDS} of each kind)`, wholeNumber)
    .option("--backlog <count>", "in an outage, slow the flow once this many events wait", wholeNumber, 5_000)
    .option("--seed <number>", "repeat the events and faults of a run (default: random)", wholeNumber)
    .option("--cluster", "use three RabbitMQ nodes and three lock nodes", false)
    .option("--only <kinds>", "inflict only these kinds, separated by commas")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .parse();
  const given = command.opts<{
    events: number;
    backlog: number;
    faults?: number;
    seed?: number;
    cluster: boolean;
    only?: string;
  }>();
  const { events, backlog, cluster, seed = randomInt(1_000_000) } = given;

  // Or it would run out of memory only at the end, as it checks.
  if (events * HEAP_PER_EVENT > getHeapStatistics().heap_size_limit)
    command.error(
      `error: so many events need node --max-old-space-size=${Math.ceil((events * HEAP_PER_EVENT) / 2 ** 20)}`,
    );

  const known = faultKinds(cluster);
  const names = given.only?.split(",") ?? [...known.keys()];
  const unknown = names.find((name) => !known.has(name));
  if (unknown !== undefined)
    command.error(`error: "${unknown}" is not one of the kinds: ${[...known.keys()].join(", ")}`);
  const kinds = new Map([...known].filter(([name]) => names.includes(name)));
  return {
    events,
    backlog,
    seed,
    cluster,
    plan: planFaults(kinds, given.faults ?? ROUNDS * kinds.size, seed),
  };
}
