import { type Prepared, prepared, type Sql } from "./statement.js";

interface JoinedStatement {
  statement: Prepared;
  values: unknown[];
  resolve(rows: Promise<unknown[]>): void;
}

/** A parameter, or anything else that can hold a `$`: a string of each kind, a name, or a comment. */
const TOKEN =
  /\$\d+|E'(?:\\.|''|[^'\\])*'|'[^']*'|(\$\w*\$).*?\1|"[^"]*"|[a-z_][\w$]*|--[^\n]*|\/\*.*?\*\//gis;

const merged = new Map<string, Prepared>();

// The server answers each statement with a write of its own, and for a small batch those wake-ups cost more than
// the work. So the prepared statements that `start` begins are sent as one. They share a snapshot, and PostgreSQL
// may run them in any order: a statement that must come first has to be sent ahead, on its own.

/** The rows come back through JSON. */
export function readTogether<T>(tx: Sql, start: (sql: Sql) => T): T {
  return together(tx, start, (part) => `json_agg(${part})`);
}

/** Each statement must end in RETURNING, and no two may change the same row. No rows come back. */
export function writeTogether<T>(tx: Sql, start: (sql: Sql) => T): T {
  return together(tx, start, () => "json_agg(1) FILTER (WHERE false)");
}

function together<T>(tx: Sql, start: (sql: Sql) => T, resultOf: (part: string) => string): T {
  const parts: JoinedStatement[] = [];
  const started = start({
    query: (statement, values = []) =>
      new Promise((resolve) => parts.push({ statement, values, resolve } as JoinedStatement)),
  });
  if (parts.length === 0) return started;

  const key = parts.map((part) => part.statement.name).join();
  const statement = merged.get(key) ?? merge(parts, resultOf);
  merged.set(key, statement);
  const answer = tx.query<Record<number, unknown[] | null>>(
    statement,
    parts.flatMap((part) => part.values),
  );
  for (const [index, { resolve }] of parts.entries()) resolve(answer.then(([row]) => row?.[index] ?? []));
  return started;
}

function merge(parts: JoinedStatement[], resultOf: (part: string) => string): Prepared {
  let parameters = 0;
  const definitions = parts.map(({ statement, values }, index) => {
    const renumbered = statement.text.replace(TOKEN, (token) =>
      /^\$\d/.test(token) ? `$${Number(token.slice(1)) + parameters}` : token,
    );
    parameters += values.length;
    return `part_${index} AS (${renumbered}\n)`;
  });
  const results = parts.map(
    (_, index) => `(SELECT ${resultOf(`part_${index}`)} FROM part_${index}) AS "${index}"`,
  );
  return prepared(`WITH ${definitions} SELECT ${results}`);
}
