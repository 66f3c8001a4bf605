import { Random } from "../random.js";
import { correctRules } from "./correction.js";
import type { Fault } from "./fault.js";
import { cut, halfOpen, loseCommitReply, loseConfirm, slowBroker } from "./links.js";
import { purgeQueue, wipeRabbit } from "./losses.js";
import { freezeApi, freezeConsumer, killApi, killProducer, killRole, skewClock } from "./processes.js";
import {
  crashLeader,
  crashLockNode,
  crashMysql,
  crashPostgres,
  crashRabbit,
  crashRedis,
  failOver,
  hangMail,
  lockOutbox,
  memoryAlarm,
  readOnlyPostgres,
} from "./servers.js";

export function faultKinds(cluster: boolean): Map<string, Fault> {
  return new Map(
    Object.entries({
      "kill-producer": killProducer,
      "kill-consumer": killRole("consumer"),
      "kill-retry-job": killRole("retry-job"),
      "kill-scheduler": killRole("scheduler"),
      "kill-api": killApi,
      "freeze-consumer": freezeConsumer,
      "freeze-api": freezeApi,
      "crash-rabbit": cluster ? crashLeader : crashRabbit,
      "crash-postgres": crashPostgres,
      "crash-redis": crashRedis,
      ...(cluster && { "crash-lock-node": crashLockNode }),
      "cut-rabbit": cut("rabbit"),
      "cut-postgres": cut("postgres"),
      "cut-redis": cut("redis"),
      "half-open-rabbit": halfOpen("rabbit"),
      "half-open-postgres": halfOpen("postgres"),
      "half-open-redis": halfOpen("redis"),
      "lose-confirm": loseConfirm,
      "slow-broker": slowBroker,
      "lose-commit-reply": loseCommitReply,
      "memory-alarm": memoryAlarm,
      "hang-mail": hangMail,
      "purge-queue": purgeQueue,
      ...(!cluster && { "wipe-rabbit": wipeRabbit }),
      "fail-over-postgres": failOver,
      "read-only-postgres": readOnlyPostgres,
      "skew-clock": skewClock,
      "crash-mysql": crashMysql,
      "lock-outbox": lockOutbox,
      "correct-rules": correctRules,
    }),
  );
}

export interface PlannedFault extends Fault {
  kind: string;
  turn: number;
}

/** Round after round of all the kinds, each round in an order of its own. */
export function planFaults(kinds: Map<string, Fault>, count: number, seed: number): PlannedFault[] {
  const random = new Random(seed, "plan");
  const rounds = Array.from({ length: Math.ceil(count / kinds.size) }, () => random.shuffled([...kinds]));
  return rounds
    .flatMap((round, turn) => round.map(([kind, fault]) => ({ ...fault, kind, turn })))
    .slice(0, count);
}
