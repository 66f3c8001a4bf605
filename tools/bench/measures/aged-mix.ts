import { PRODUCT } from "../rig/contenders.js";
import type { Rig } from "../rig/rig.js";
import { yearOfUse } from "../workloads/aged.js";
import { creditsOf } from "../workloads/credits.js";
import { MIX_RULES, mix } from "../workloads/mix.js";
import { OPENING_POINTS } from "../workloads/workload.js";
import { drain } from "./drain.js";
import type { Sample } from "./sample.js";

/** The mix, for users who have a year behind them, or only their opening points. */
export function mixOfAge(rig: Rig, age: "aged" | "new", users: number, count: number): Promise<Sample> {
  const history = age === "aged" ? yearOfUse(users) : creditsOf(users, OPENING_POINTS, [undefined]);
  const population = { users, entriesEach: 0, overduePoints: true, rulesFile: MIX_RULES, history };
  return drain(rig, { contender: PRODUCT, population, workload: mix, count });
}
