import type pg from "pg";
import { credit, overdueCredits } from "../workloads/credits.js";
import {
  DAY_MS,
  FIRST_USER_ID,
  type History,
  OPENING_POINTS,
  type Population,
  userIdOf,
} from "../workloads/workload.js";
import { points } from "./command.js";
import type { Database } from "./databases.js";
import { postHistory } from "./history.js";
import { numberFrom } from "./sql.js";

/** A contender's tables. Both kinds have `user_id`, `balance`, `req_id` and `create_time`. */
export interface Schema {
  accounts: string;
  records: string;
  fill(database: Database, population: Population): Promise<void>;
  verify?(url: string): Promise<unknown>;
}

const REQ_ID = "gen_random_uuid() || to_char(now(), 'YYYYMMDDHH24MISSMS')";
const PAST = "now() - interval '30 days'";
const ENTRY_COLUMNS = "user_id, seq, req_id, type, terms, point, balance_after, event_time, create_time";

const usersOf = ({ users }: Population): string =>
  `(SELECT (${FIRST_USER_ID} + n)::text AS user_id FROM generate_series(0, ${users - 1}) AS n) AS users`;

/** Round after round, so that one user's entries lie scattered over the table as they do in life. */
const historyOf = (population: Population): string =>
  `(SELECT seq, (${FIRST_USER_ID} + n % ${population.users})::text AS user_id
    FROM (SELECT generate_series(0, ${population.users * population.entriesEach - 1}) AS n) AS numbers,
         LATERAL (SELECT n / ${population.users} + 1 AS seq) AS place) AS history`;

export const PRODUCT_SCHEMA: Schema = {
  accounts: "point_account",
  records: "points_change_record",
  async fill({ url, client }, population) {
    const { users, entriesEach, rulesFile, history } = population;
    await points(["migrate"], url);
    if (rulesFile) await points(["rules", "apply", rulesFile, "--by", "bench"], url);
    if (entriesEach > 0) await addOpenings({ url, client }, population);
    if (history) {
      await postHistory(url, history.events());
      await checkLength(client, history);
    }
    if (population.overduePoints) await postHistory(url, overdueCredits(users));
  },
  verify: (url) => points(["verify"], url),
};

export const BASELINE_SCHEMA: Schema = {
  accounts: "account",
  records: "record",
  async fill({ client }, population) {
    await client.query(
      `CREATE TABLE account (user_id text COLLATE "C" PRIMARY KEY, balance bigint NOT NULL) WITH (fillfactor = 70);
       CREATE TABLE record (req_id text COLLATE "C" NOT NULL, user_id text COLLATE "C" NOT NULL,
                            point bigint NOT NULL, create_time timestamptz NOT NULL DEFAULT now());
       CREATE UNIQUE INDEX ON record (req_id);
       CREATE INDEX ON record (user_id, create_time);
       INSERT INTO account SELECT user_id, ${population.entriesEach * OPENING_POINTS} FROM ${usersOf(population)}`,
    );
    await load(
      client,
      "record",
      `INSERT INTO record SELECT ${REQ_ID}, user_id, ${OPENING_POINTS}, ${PAST} FROM ${historyOf(population)}`,
    );
  },
};

/**
 * Millions of random keys take minutes to insert into an index, and seconds to sort. The index is rebuilt
 * 70% full, which is where random inserts leave one.
 */
export async function load(client: pg.Client, table: string, insert: string): Promise<void> {
  const { rows: indexes } = await client.query<{ name: string; definition: string }>(
    `SELECT indexrelid::regclass::text AS name, pg_get_indexdef(indexrelid) AS definition
     FROM pg_index WHERE indrelid = $1::regclass AND indisunique AND NOT indisprimary AND indpred IS NULL`,
    [table],
  );
  for (const { name } of indexes) await client.query(`DROP INDEX ${name}`);
  await client.query(insert);
  await client.query("SET maintenance_work_mem = '512MB'");
  for (const { name, definition } of indexes)
    await client.query(`${definition} WITH (fillfactor = 70); ALTER INDEX ${name} RESET (fillfactor)`);
}

/** The ledger writes the first user's account, and the others are copies of it. */
async function addOpenings({ url, client }: Database, population: Population): Promise<void> {
  const [time, first] = [Date.now() - 30 * DAY_MS, userIdOf(0)];
  const at = `'${new Date(time).toISOString()}'`;
  await postHistory(
    url,
    Array.from({ length: population.entriesEach }, () => credit(time, first, OPENING_POINTS)),
  );
  await client.query(
    `INSERT INTO point_account (user_id, balance, seq, state)
     SELECT users.user_id, balance, seq, state FROM point_account, ${usersOf(population)}
     WHERE users.user_id <> '${first}'`,
  );
  await load(
    client,
    "points_change_record",
    `INSERT INTO points_change_record (${ENTRY_COLUMNS})
     SELECT user_id, seq, ${REQ_ID}, 'ADD', '{"point":${OPENING_POINTS}}', ${OPENING_POINTS},
            seq * ${OPENING_POINTS}, ${at}, ${at} FROM ${historyOf(population)} WHERE user_id <> '${first}'`,
  );
}

async function checkLength(client: pg.Client, { name, leastEntries = 0 }: History): Promise<void> {
  const shortest = await numberFrom(client, "SELECT min(seq) FROM point_account");
  if (shortest < leastEntries)
    throw new Error(`${name} left an account with ${shortest} entries instead of ${leastEntries}`);
}
