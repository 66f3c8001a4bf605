import { binaryArray, type ElementType } from "./binary-array.js";
import { prepared, type Sql } from "./statement.js";

/** How each type of column travels. `timestamptz` is epoch milliseconds in JavaScript. */
const SENT_AS = {
  text: "text",
  bytea: "bytea",
  bigint: "bigint",
  timestamptz: "timestamptz",
  numeric: "text",
  date: "text",
  "bigint[]": "text",
  jsonb: "text",
} as const satisfies Record<string, ElementType>;

export type Columns<Row> = Record<string, [type: keyof typeof SENT_AS, read: (row: Row) => unknown]>;
export type BulkStatement<Row, Result> = (sql: Sql, rows: readonly Row[], now?: number) => Promise<Result[]>;

/**
 * One statement over any number of rows, which it sees as the table `given`; `$now` in it is the caller's time.
 * The rows travel as one array per column. With no rows, nothing is sent.
 *
 * It is prepared, and its plan may date from when a table was empty. So reach tables through `lateralLookup`.
 */
export function bulk<Row, Result = never>(columns: Columns<Row>, text: string): BulkStatement<Row, Result> {
  const fields = Object.entries(columns);
  const selected = fields.map(
    ([name, [type]], index) => `unnest($${index + 1}::${SENT_AS[type]}[])::${type} AS ${name}`,
  );
  const body = text.split("$now").join(`$${fields.length + 1}::timestamptz`);
  const statement = prepared(`WITH given AS (SELECT ${selected.join(", ")}) ${body}`);
  return async (sql, rows, now) => {
    if (rows.length === 0) return [];
    const arrays = fields.map(([, [type, read]]) => binaryArray(SENT_AS[type], rows.map(read)));
    return sql.query<Result>(statement, body === text ? arrays : [...arrays, new Date(now as number)]);
  };
}

/** SQL that runs `select` once for each given row, as `found`. OFFSET keeps the planner from turning it into a join. */
export function lateralLookup(select: string): string {
  return `given, LATERAL (${select} OFFSET 0) AS found`;
}

/** SQL for a timestamp as epoch milliseconds. */
export function epochMs(column: string): string {
  return `round(extract(epoch FROM ${column}) * 1000)::bigint`;
}

/** SQL for whether a value is in an array that may be long. IS TRUE makes it a hash look-up, whatever size the planner expects. */
export function isAmong(value: string, array: string): string {
  return `(${value} IN (SELECT unnest(${array}))) IS TRUE`;
}
