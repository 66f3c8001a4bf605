import { deepStrictEqual } from "node:assert/strict";
import { DateTime } from "luxon";
import { openApi, PRODUCT_API } from "../rig/http.js";
import { preciseNow } from "../rig/pacing.js";
import type { Rig } from "../rig/rig.js";
import { load, PRODUCT_SCHEMA } from "../rig/schemas.js";
import { numberFrom } from "../rig/sql.js";
import type { Sample } from "./sample.js";

const ZONE = "Asia/Shanghai";
const ONE_ADJUSTMENT_IN = 100;
const PEOPLE = 47;
const POINTS = 40;

/** The slowest of the console's pages for last month: everybody's days, one person's, and one day's entries. */
export async function staffList(rig: Rig, entries: number): Promise<Sample> {
  const { url, client } = await rig.databases.fresh(PRODUCT_SCHEMA, { users: 0, entriesEach: 0 });
  const end = DateTime.now().setZone(ZONE).startOf("month");
  const [start, month] = [end.minus({ years: 1 }), end.minus({ months: 1 })];
  await load(
    client,
    "points_change_record",
    `INSERT INTO points_change_record (user_id, seq, req_id, type, actor, terms, point, balance_after, event_time, create_time)
     SELECT (1e9::bigint + n / 10)::text, n % 10 + 1, (1e9::bigint + n)::text,
            CASE WHEN by_hand THEN 'ADJUST' ELSE 'ADD' END, CASE WHEN by_hand THEN 'desk/' || n % ${PEOPLE} END,
            '{"point":${POINTS}}', ${POINTS}, 0, time, time
     FROM (SELECT n, n % ${ONE_ADJUSTMENT_IN} = 0 AS by_hand,
                  to_timestamp(${start.toSeconds()} + n * ${(end.toSeconds() - start.toSeconds()) / entries}::float8) AS time
           FROM (SELECT generate_series(0, ${entries - 1}) AS n) AS numbers) AS entries`,
  );
  await client.query("VACUUM ANALYZE points_change_record");

  const api = await openApi(rig, PRODUCT_API, url);
  let worstMs = 0;
  async function timed<Answer>(path: string, query: Record<string, string>): Promise<Answer> {
    const startedAt = preciseNow();
    const answer = await api.ask<Answer>(`/v1/staff/${path}?${new URLSearchParams(query)}`);
    worstMs = Math.max(worstMs, preciseNow() - startedAt);
    return answer;
  }
  type Days = { totals: { given: number }; days: [{ day: string; actor: string; adjustments: number }] };
  const period = { from: month.toISODate() as string, to: end.minus({ days: 1 }).toISODate() as string };
  const { totals, days } = await timed<Days>("days", period);
  const [{ day, actor, adjustments }] = days;
  await timed("days", { ...period, actor });
  const { timeline } = await timed<{ timeline: object[] }>("entries", {
    from: day,
    to: day,
    actor,
    limit: "200",
  });
  await api.stop();

  const inMonth = "SELECT count(actor) FROM points_change_record WHERE create_time >= $1";
  const given = POINTS * (await numberFrom(client, inMonth, [month.toJSDate()]));
  deepStrictEqual([totals.given, timeline.length], [given, adjustments]);
  return { worstMs };
}
