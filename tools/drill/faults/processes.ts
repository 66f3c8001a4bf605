import type { PointsProcess } from "@points-ledger/test-kit/points-process";
import type { Role, RoleName } from "../rig/role.js";
import type { Service } from "../rig/service.js";
import { LOCK_PREFIX } from "../rig/settings.js";
import { DAY_MS } from "../traffic/calendar.js";
import type { Fault, FaultContext } from "./fault.js";

/** Longer than a Redlock lives, which is 5 s. */
const FROZEN_MS = 7_000;
/** A consumer that runs does not keep a lock this long. */
const STUCK_MS = 1_000;

async function replace({ wait }: FaultContext, victim: Role | Service): Promise<string> {
  await victim.kill();
  await wait.for(`${victim.name} to start`, victim.start());
  return victim.name;
}

function anyOf({ roles, random }: FaultContext, role: RoleName): Role {
  return random.pick(roles.filter((one) => one.role === role));
}

export function killRole(role: RoleName): Fault {
  return { seconds: 3, inflict: (context) => replace(context, anyOf(context, role)) };
}

export const killProducer: Fault = {
  seconds: 3,
  inflict(context) {
    const services = Object.values(context.services);
    return replace(context, services[context.turn % services.length] as Service);
  },
};

const SKEWS_MS = [DAY_MS, -DAY_MS, 90_000, -90_000];

/** One process of each role. It keeps its wrong clock through later faults, until it is killed. */
export const skewClock: Fault = {
  seconds: 4,
  async inflict(context) {
    const aheadMs = SKEWS_MS[context.turn % SKEWS_MS.length] as number;
    const victims = (["consumer", "retry-job", "scheduler", "api"] as const).map((role) =>
      anyOf(context, role),
    );
    const restarts = victims.map(async (victim) => {
      await victim.kill();
      await victim.start(aheadMs);
      await victim.process?.logged("the time was corrected");
    });
    await context.wait.for("each role to notice its clock", Promise.all(restarts));
    return `${victims.map(({ name }) => name).join(", ")} are ${aheadMs / 1000} s ahead`;
  },
};

/** Each holder writes a random value, so a pair that is seen twice is the same lock. */
async function locksHeld({ foreignService: { redis } }: FaultContext): Promise<string[]> {
  const keys = await redis.keys(`${LOCK_PREFIX}*`);
  const holders = keys.length > 0 ? await redis.mget(keys) : [];
  return holders.flatMap((holder, index) => (holder ? `${keys[index]} ${holder}` : []));
}

async function someLockIsStuck(context: FaultContext): Promise<boolean> {
  const since = Date.now();
  let locks = await locksHeld(context);
  await context.wait.until("locks to go or to stick", async () => {
    const current = new Set(await locksHeld(context));
    locks = locks.filter((lock) => current.has(lock));
    return locks.length === 0 || Date.now() - since > STUCK_MS;
  });
  return locks.length > 0;
}

async function lostLocks(consumer: PointsProcess): Promise<number> {
  const metrics = await (await consumer.get("/metrics")).text();
  return Number(/^points_lost_locks_total (\d+)/m.exec(metrics)?.[1]);
}

/** Stops a consumer again and again until it is caught with a lock, which it must then report as lost. */
export const freezeConsumer: Fault = {
  seconds: 10,
  async inflict(context) {
    const victim = anyOf(context, "consumer");
    const consumer = victim.process as PointsProcess;
    const before = await lostLocks(consumer);
    let caught = false;
    await context.wait.until(`${victim.name} to be frozen with a lock, and lose it`, async () => {
      if (caught && (await lostLocks(consumer)) > before) return true;
      consumer.child.kill("SIGSTOP");
      if (await someLockIsStuck(context)) {
        caught = true;
        await context.wait.pause(FROZEN_MS - STUCK_MS);
      }
      consumer.child.kill("SIGCONT");
      return false;
    });
    return `${victim.name} lost its lock`;
  },
};

/** It is killed with requests in hand, which it has had a moment to begin. */
export const killApi: Fault = {
  seconds: 3,
  async inflict(context) {
    const victim = anyOf(context, "api");
    for (let post = 0; post < 4; post++) void context.probe("http");
    await context.wait.pause(context.random.between(2, 30));
    return replace(context, victim);
  },
};

/** Its clients give up and ask the other process. It then wakes, with their first tries still in hand. */
export const freezeApi: Fault = {
  seconds: 8,
  async inflict(context) {
    const { clients, wait, probe } = context;
    const victim = anyOf(context, "api");
    const { child } = victim.process as PointsProcess;
    const before = clients.timedOut;
    child.kill("SIGSTOP");
    try {
      // One for each process.
      await wait.for("the other process to answer", Promise.all([probe("http"), probe("http")]));
      await wait.until("a client to give up", () => clients.timedOut > before);
    } finally {
      child.kill("SIGCONT");
    }
    return `${victim.name} left ${clients.timedOut - before} posts unanswered`;
  },
};
