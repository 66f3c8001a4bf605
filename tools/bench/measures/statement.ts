import { DateTime } from "luxon";
import { openApi, PRODUCT_API } from "../rig/http.js";
import { preciseNow, until } from "../rig/pacing.js";
import type { Rig } from "../rig/rig.js";
import { load, PRODUCT_SCHEMA } from "../rig/schemas.js";
import { numberFrom } from "../rig/sql.js";
import { startRole } from "../rig/worker.js";
import type { Sample } from "./sample.js";
import { percentilesOf } from "./statistics.js";

const ZONE = "Asia/Shanghai";
const MONTHS = 12;
const ROUNDS = 30;
/** Rare, so that a page of spends lies thinly over a long account. */
const SPEND_EVERY = 100;

interface Page {
  earned: number;
  spent: number;
  next: string | null;
}

/**
 * One client reads each month of a user whose entries cover a year: both directions and each alone, and a second page.
 * `seconds` is how long the scheduler took to index the account.
 */
export async function statement(rig: Rig, entries: number): Promise<Sample> {
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, { users: 0, entriesEach: 0 });
  const start = DateTime.now().setZone(ZONE).startOf("month").minus({ months: MONTHS });
  const secondsEach = start.plus({ months: MONTHS }).diff(start).as("seconds") / entries;
  await load(
    client,
    "points_change_record",
    `INSERT INTO points_change_record (user_id, seq, req_id, type, terms, point, balance_after, detail, event_time, create_time)
     SELECT 'u', seq, seq, CASE WHEN spends THEN 'DEDUCT' ELSE 'CHARGING' END, '{"amount":"30","payMethod":"CARD"}',
            CASE WHEN spends THEN -5 ELSE 30 END, 0,
            CASE WHEN NOT spends THEN '{"rulesVersion":0,"awards":[{"rule":"charging","points":30}]}'::jsonb END, time, time
     FROM generate_series(1, ${entries}) AS seq, LATERAL (SELECT seq % ${SPEND_EVERY} = 0 AS spends,
            to_timestamp(${start.toSeconds()} + (seq - 1) * ${secondsEach}::float8) AS time) AS entry`,
  );
  await client.query(`INSERT INTO point_account (user_id, seq) VALUES ('u', ${entries}); ANALYZE`);
  const owed = await numberFrom(client, "SELECT sum(point) FROM points_change_record");

  const scheduler = await startRole(rig, "scheduler", url);
  const startedAt = preciseNow();
  const indexed = "SELECT coalesce(max(indexed_to), 0) FROM point_statement";
  await until("the index", async () => (await numberFrom(client, indexed)) === entries);
  const seconds = (preciseNow() - startedAt) / 1000;
  await scheduler.stop();

  const api = await openApi(rig, PRODUCT_API, url);
  const times: number[] = [];
  async function read(query: string): Promise<Page> {
    const sentAt = preciseNow();
    const page = await api.ask<Page>(`/v1/users/u/statement?${query}`);
    times.push(preciseNow() - sentAt);
    return page;
  }
  for (let round = 0; round < ROUNDS; round++) {
    let net = 0;
    for (let months = 0; months < MONTHS; months++) {
      const month = `month=${start.plus({ months }).toFormat("yyyy-MM")}`;
      const { earned, spent, next } = await read(month);
      net += earned - spent;
      for (const more of ["direction=earned", "direction=spent", ...(next ? [`before=${next}`] : [])])
        await read(`${month}&${more}`);
    }
    if (net !== owed) throw new Error(`the months add up to ${net} instead of ${owed}`);
  }
  await api.stop();
  return { ...percentilesOf(times), seconds };
}
