import { startCpuClock } from "../rig/cpu.js";
import type { Crowd } from "../rig/crowds.js";
import { type Api, CLIENTS, type HttpContender, openApi } from "../rig/http.js";
import { watchMemory } from "../rig/memory.js";
import { keepInFlight } from "../rig/pacing.js";
import type { Rig } from "../rig/rig.js";
import { PRODUCT_SCHEMA } from "../rig/schemas.js";
import { spreadCheckouts } from "../workloads/adds.js";
import { creditsOf } from "../workloads/credits.js";
import { seededRandom } from "../workloads/random.js";
import { Expectation, midnightOf, OPENING_POINTS, type Population, userIdOf } from "../workloads/workload.js";
import { checkBalances } from "./balances.js";
import type { Sample } from "./sample.js";
import { percentilesOf } from "./statistics.js";

/** Untimed, so that V8 has compiled the path. */
const WARM_UP_SHARE = 0.2;
const DATES_EACH = 3;
const POINTS_PER_DATE = 100;

/** Each client makes its next request when it has the last one's answer. */
async function timeClients<Item>(
  api: Api,
  items: Item[],
  ask: (item: Item) => Promise<unknown>,
): Promise<Sample> {
  const timed = items.slice(items.length * WARM_UP_SHARE);
  await keepInFlight(CLIENTS, items.slice(0, -timed.length), ask);
  const times: number[] = [];
  const cpu = startCpuClock([api.worker]);
  const start = performance.now();
  await keepInFlight(CLIENTS, timed, async (item) => {
    const askedAt = performance.now();
    await ask(item);
    times.push(performance.now() - askedAt);
  });
  const seconds = (performance.now() - start) / 1000;
  return { perSecond: timed.length / seconds, seconds, cpu: cpu(), ...percentilesOf(times) };
}

export async function checkouts(
  rig: Rig,
  contender: HttpContender,
  population: Population,
  count: number,
  crowd?: Crowd,
): Promise<Sample> {
  const { url, client } = await rig.databases.fresh(contender.schema, population);
  await crowd?.prepare(client);
  const expected = new Expectation(population);
  const bodies = Array.from(spreadCheckouts(count, expected), (event) => JSON.stringify(event));
  await client.query("CHECKPOINT");
  const api = await openApi(rig, contender, url);
  const peakMb = watchMemory(api.worker.pid);
  const stopping = new AbortController();
  const [times] = await Promise.all([
    timeClients(api, bodies, (body) => api.ask("/v1/events", body)).finally(() => stopping.abort()),
    crowd?.press(api.port, stopping.signal),
  ]);
  const sample = { ...times, peakMb: peakMb() };
  await api.stop();
  await checkBalances(client, contender.schema, expected);
  return sample;
}

/** Every user has points that expire on three days, which each answer lists. */
export async function balanceReads(
  rig: Rig,
  contender: HttpContender,
  population: Population,
  count: number,
): Promise<Sample> {
  const expiries = Array.from({ length: DATES_EACH }, (_, month) => midnightOf(-30 * (month + 1)));
  const history = creditsOf(population.users, POINTS_PER_DATE, expiries);
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, { ...population, history });
  await client.query("CHECKPOINT");
  const random = seededRandom();
  const users = Array.from({ length: count }, () => userIdOf(random(population.users)));
  const api = await openApi(rig, contender, url);
  const sample = await timeClients(api, users, async (userId) => {
    const read = await api.ask<{ userId: string; balance: number; nextExpiries: unknown[] }>(
      `/v1/users/${userId}`,
    );
    const balance = population.entriesEach * OPENING_POINTS + DATES_EACH * POINTS_PER_DATE;
    if (read.userId !== userId || read.balance !== balance || read.nextExpiries.length !== DATES_EACH)
      throw new Error(`user ${userId} was answered with ${JSON.stringify(read)}`);
  });
  await api.stop();
  return sample;
}
