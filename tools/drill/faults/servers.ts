import type { RabbitServer, Server } from "@points-ledger/test-kit/servers";
import { createConnection } from "mysql2/promise";
import type { Trouble } from "../checker/evidence.js";
import { ALERT_AFTER_MS, QUEUE } from "../rig/settings.js";
import type { Fault, FaultContext } from "./fault.js";
import { outage } from "./outage.js";

/** Longer than an SMTP client should wait for a greeting. */
const MAIL_HANGS_MS = 6_000;

function crash(context: FaultContext, trouble: Trouble, server: Server, leastMs = 500): Promise<string> {
  return outage(context, trouble, context.random.between(leastMs, 3_000), {
    begin: server.crash,
    end: server.start,
  });
}

export const crashPostgres: Fault = {
  seconds: 8,
  inflict: (context) => crash(context, "postgres", context.postgres.primary),
};
export const crashRedis: Fault = {
  seconds: 7,
  inflict: (context) => crash(context, "redis", context.redises[0]),
};
export const crashRabbit: Fault = {
  seconds: 13,
  // With its start, it always outlasts ALERT_AFTER.
  inflict: (context) => crash(context, "rabbit", context.rabbits[0], ALERT_AFTER_MS),
};
export const crashMysql: Fault = {
  seconds: 8,
  inflict: (context) => crash(context, "mysql", context.mysql),
};

/** As a backup or a change of the schema does. The service's inserts and the jobs' statements all wait for it. */
export const lockOutbox: Fault = {
  seconds: 8,
  async inflict(context) {
    const holder = await createConnection(context.mysql.url);
    try {
      return await outage(context, "mysql", context.random.between(ALERT_AFTER_MS, 5_000), {
        begin: () => context.wait.for("the table's lock", holder.query("LOCK TABLES retry_message WRITE")),
        end: () => holder.destroy(),
      });
    } finally {
      holder.destroy();
    }
  },
};

/** Events must flow before the old primary is a standby again, which takes a whole copy. */
export const failOver: Fault = {
  seconds: 16,
  async inflict(context) {
    const { postgres, random, awaitRecovery } = context;
    const steps = { begin: postgres.primary.crash, end: postgres.promote };
    try {
      const hit = await outage(context, "postgres", random.between(500, 3_000), steps);
      await awaitRecovery();
      return `host ${postgres.hosts.indexOf(postgres.primary) + 1} took over, ${hit}`;
    } finally {
      await postgres.rejoin();
    }
  },
};

/** As a managed database does when its disk is full. Open connections are affected too. */
export const readOnlyPostgres: Fault = {
  seconds: 7,
  inflict(context) {
    const set = (value: string) => async () => {
      await context.db.query(`ALTER SYSTEM SET default_transaction_read_only = ${value}`);
      await context.db.query("SELECT pg_reload_conf()");
    };
    return outage(context, "postgres", context.random.between(500, 4_000), {
      begin: set("on"),
      end: set("off"),
    });
  },
};

/** Waits until every node is a live member of the queue, so that one fewer is still a majority. */
function leaderOf({ rabbits, wait }: FaultContext): Promise<RabbitServer> {
  return wait.until("the queue to have a leader and all its members", async () => {
    const listed = await rabbits[0].ctl("list_queues", "name", "leader", "online", "--formatter", "json");
    const queues: { name: string; leader: string; online: string[] }[] = JSON.parse(listed);
    const queue = queues.find(({ name, online }) => name === QUEUE && online.length === rabbits.length);
    return rabbits.find(({ nodeName }) => nodeName === queue?.leader);
  });
}

async function withoutNode({ awaitRecovery }: FaultContext, node: Server): Promise<void> {
  await node.crash();
  await awaitRecovery();
  await node.start();
}

export const crashLeader: Fault = {
  seconds: 20,
  async inflict(context) {
    const leader = await leaderOf(context);
    await withoutNode(context, leader);
    return `the queue's leader, ${leader.nodeName}`;
  },
};

export const crashLockNode: Fault = {
  seconds: 3,
  async inflict(context) {
    const index = context.random.between(1, context.redises.length - 1);
    await withoutNode(context, context.redises[index] as Server);
    return `lock node ${index + 1}`;
  },
};

export const memoryAlarm: Fault = {
  seconds: 9,
  inflict(context) {
    const node = context.random.pick(context.rabbits);
    return outage(context, "alarm", context.random.between(2_000, 5_000), {
      begin: () => node.setMemoryAlarm(true),
      end: () => node.setMemoryAlarm(false),
    });
  },
};

export const hangMail: Fault = {
  seconds: 9,
  async inflict({ mail, wait, awaitRecovery }) {
    const before = mail.attempts;
    mail.mode = "hang";
    try {
      await wait.until("a retry job to call the mail server", () => mail.attempts > before);
      // Resends must go on meanwhile.
      await Promise.all([awaitRecovery(), wait.pause(MAIL_HANGS_MS)]);
    } finally {
      mail.mode = "accept";
    }
    return `${mail.attempts - before} calls unanswered`;
  },
};
