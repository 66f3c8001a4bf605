import {
  type Chore,
  describeError,
  type OutboxStatus,
  startLoop,
  startMaintenance,
} from "@points-ledger/runtime";
import { Counter, Gauge, type Registry } from "prom-client";
import type { Address } from "./address.js";
import { MySqlOutbox } from "./mysql/outbox.js";
import { type Outbox, QUIET_UPKEEP_MS, type Waiting } from "./outbox.js";
import { PostgresOutbox } from "./postgres.js";
import { LedgerError, type RelayParts, receiverFor } from "./receiver.js";

/** With nothing to take for this long, an outbox is quiet, and is polled less often. */
const QUIET_AFTER_MS = 9_000;
const QUIET_POLL_MS = 290;
/** Also often enough to keep both connections to MySQL open. */
const MEASURE_EVERY_MS = 3_000;
/** A row that has waited this long is held up by something, even if no statement has failed. */
const LATE_AFTER_MS = 60_000;

export interface Relays {
  /** From memory. */
  statuses(): OutboxStatus[];
  stop(): Promise<void>;
}

/** Each outbox has its own loops and connections, so one that is down or slow holds up no other. */
export function startRelays(ledger: RelayParts, metrics: Registry, addresses: Address[]): Relays {
  const taken = new Counter({
    name: "points_outbox_taken_total",
    help: "Rows taken from a service's database",
    labelNames: ["outbox"],
    registers: [metrics],
  });
  const relays = addresses.map((address) =>
    startRelay(ledger, address, (rows) => taken.inc({ outbox: address.name }, rows)),
  );
  const statuses = (): OutboxStatus[] => relays.map((relay) => relay.status());

  function expose(name: string, help: string, read: (status: OutboxStatus) => number | null): void {
    new Gauge({
      name,
      help,
      labelNames: ["outbox"],
      registers: [metrics],
      collect() {
        this.reset();
        for (const status of statuses()) {
          const value = read(status);
          if (value !== null) this.set({ outbox: status.name }, value);
        }
      },
    });
  }
  expose("points_outbox_up", "1 while events flow from a service's database", ({ problem }) =>
    problem ? 0 : 1,
  );
  expose("points_outbox_waiting_rows", "Its pending rows, counted up to 50,000", ({ waiting }) => waiting);
  expose("points_outbox_oldest_waiting_seconds", "Age of the oldest of them", ({ waiting, oldest }) =>
    waiting === null ? null : Math.max(0, ledger.clock() - (oldest ?? Infinity)) / 1_000,
  );

  return {
    statuses,
    async stop() {
      await Promise.all(relays.map((relay) => relay.stop()));
    },
  };
}

function startRelay(
  ledger: RelayParts,
  address: Address,
  count: (rows: number) => void,
): { status(): OutboxStatus; stop(): Promise<void> } {
  const { log, clock } = ledger;
  const { name } = address;
  let busyAt = clock();
  const isQuiet = (): boolean => Math.abs(clock() - busyAt) > QUIET_AFTER_MS;
  const receiver = receiverFor(ledger, name, (rows) => {
    busyAt = clock();
    count(rows);
  });
  const outbox: Outbox =
    address.kind === "mysql"
      ? new MySqlOutbox(address, receiver, log)
      : new PostgresOutbox(address.url, receiver, clock);
  let waiting: Waiting | undefined;
  /** Each duty's last error, in the order in which they matter. */
  const errors = new Map<string, string | undefined>();

  /** Notes the step's error as the outbox's problem, and leaves a quiet outbox alone for `quietMs` at least. */
  function duty(doing: string, quietMs: number, step: () => Promise<number>): [string, Chore] {
    errors.set(doing, undefined);
    async function run(): Promise<number> {
      try {
        const idleMs = await step();
        errors.set(doing, undefined);
        return isQuiet() ? Math.max(idleMs, quietMs) : idleMs;
      } catch (error) {
        errors.set(doing, error instanceof LedgerError ? undefined : describeError(error));
        throw error;
      }
    }
    return [`${doing} ${name}`, run];
  }

  const [taking, take] = duty("taking events from", QUIET_POLL_MS, async () => {
    const restMs = await outbox.relay(isQuiet());
    if (restMs === 0) busyAt = clock();
    return restMs;
  });
  const chores = [
    duty("counting the rows of", QUIET_UPKEEP_MS, async () => {
      waiting = await outbox.waiting().catch((error) => {
        waiting = undefined;
        throw error;
      });
      return MEASURE_EVERY_MS;
    }),
    duty("taking copies from", QUIET_UPKEEP_MS, async () => (await outbox.relaySent?.()) ?? Infinity),
    duty("purging", QUIET_UPKEEP_MS, () => outbox.purge()),
  ];
  const loops = [startLoop(taking, log, take), startMaintenance(log, Object.fromEntries(chores))];

  return {
    status() {
      const oldest = waiting?.oldest ?? null;
      const late = oldest !== null && clock() - oldest > LATE_AFTER_MS;
      const because = receiver.isBrokerSlow() ? ", because RabbitMQ is slow to confirm" : "";
      const problem =
        [...errors.values()].find(Boolean) ?? (late ? `a row has waited for over a minute${because}` : null);
      return { name, problem, waiting: waiting?.rows ?? null, oldest };
    },
    async stop() {
      await Promise.all(loops.map((loop) => loop.stop()));
      await outbox.close();
    },
  };
}
