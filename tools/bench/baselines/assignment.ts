import type { Tuning } from "./tuning.js";

/** Each script takes the parts that it needs. */
export type Assignment = Partial<Complete>;

interface Complete extends Tuning {
  amqpUrl: string;
  databaseUrl: string;
  redisUrl: string;
  count: number;
  port: number;
}

export function readAssignment<Name extends keyof Complete>(...names: Name[]): Pick<Complete, Name> {
  const assignment = JSON.parse(process.env.ASSIGNMENT ?? "{}");
  const missing = names.filter((name) => !(name in assignment));
  if (missing.length > 0) throw new Error(`ASSIGNMENT lacks ${missing.join(", ")}`);
  return assignment;
}

/** The line that the product logs too when it is ready. */
export function announceStart(): void {
  process.once("SIGTERM", () => process.exit(0));
  console.log(JSON.stringify({ msg: "started" }));
}

/** For a script that times itself. It stays alive afterwards, so that its CPU time can still be read. */
export function reportRate(perSecond: number): void {
  console.log(JSON.stringify({ perSecond }));
}
