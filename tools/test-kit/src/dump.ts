import { execFile } from "node:child_process";
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { POSTGRES } from "./servers/postgres.js";
import { locateProgram } from "./servers/programs.js";

/** Runs one of PostgreSQL's own programs, and returns what it printed. */
export async function postgresProgram(name: string, ...args: string[]): Promise<string> {
  const folder = dirname(realpathSync(await locateProgram(POSTGRES)));
  return (await promisify(execFile)(join(folder, name), args, { env: {}, maxBuffer: 2 ** 28 })).stdout;
}

/** Each table's rows, as `pg_dump` writes them, but with bytes as characters. PostgreSQL undoes its own compression. */
export async function dumpOf(url: string): Promise<Record<string, Record<string, string>[]>> {
  const dump = await postgresProgram("pg_dump", "--data-only", url);
  const readable = (cell: string): string =>
    cell.replace(/\\+x([\da-f]*)/g, (_, hex) => Buffer.from(hex, "hex").toString("latin1"));
  return Object.fromEntries(
    [...dump.matchAll(/^COPY \w+\.(\S+) \((.*?)\) FROM stdin;\n(.*?)^\\\.$/gms)].map(
      ([, table, names, lines]) => {
        const columns = String(names).replaceAll('"', "").split(", ");
        const rows = String(lines).split("\n").slice(0, -1);
        return [
          table,
          rows.map((row) =>
            Object.fromEntries(row.split("\t").map((cell, place) => [columns[place], readable(cell)])),
          ),
        ];
      },
    ),
  );
}
