import { bulk, type Columns, lateralLookup } from "@points-ledger/postgres";
import type { Counts, Tally } from "../decide/facts.js";
import type { Days } from "../decide/needs.js";
import { EVER } from "../decide/tally-set.js";
import { byUser } from "./names.js";

const keyColumns: Columns<Pick<Tally, "userId" | "day">> = {
  user_id: ["text", (tally) => tally.userId],
  day: ["date", (tally) => tally.day],
};

export const talliesOf = bulk<Days, Tally>(
  { ...keyColumns, through: ["date", ({ day, through }) => through ?? day] },
  `SELECT user_id AS "userId", found.* FROM ${lateralLookup(
    `SELECT to_char(day, 'YYYY-MM-DD') AS day, awarded, standing FROM point_tally
     WHERE user_id = given.user_id AND day BETWEEN given.day AND given.through`,
  )}`,
);

const sumOverDays = (column: keyof Counts): string => `(
  SELECT coalesce(jsonb_agg(jsonb_build_array(name, total)), '[]') FROM (
    SELECT pair->>0 AS name, sum((pair->>1)::bigint) AS total FROM point_tally, jsonb_array_elements(${column}) AS pair
    WHERE user_id = given.user_id GROUP BY 1) AS sums) AS ${column}`;

export const totalsOf = bulk<string, Tally>(
  byUser,
  `SELECT user_id AS "userId", '${EVER}' AS day, ${sumOverDays("awarded")}, ${sumOverDays("standing")} FROM given`,
);

export const saveTallies = bulk<Tally>(
  {
    ...keyColumns,
    awarded: ["jsonb", (tally) => JSON.stringify(tally.awarded)],
    standing: ["jsonb", (tally) => JSON.stringify(tally.standing)],
  },
  `INSERT INTO point_tally (user_id, day, awarded, standing) SELECT * FROM given
   ON CONFLICT (user_id, day) DO UPDATE SET awarded = excluded.awarded, standing = excluded.standing RETURNING 1`,
);
