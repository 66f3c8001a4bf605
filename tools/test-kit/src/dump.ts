import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { postgresClient } from "./servers/postgres.js";

/** Runs one of PostgreSQL's own programs on a database, and returns what it printed. Its files must be in `cwd`. */
export async function postgresProgram(
  name: string,
  url: string,
  args: string[],
  cwd?: string,
): Promise<string> {
  const command = ["-c", `${await postgresClient(name, url)} "$@"`, "sh", `--dbname=${url}`, ...args];
  // The PG* variables may describe another server.
  const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !key.startsWith("PG")));
  return (await promisify(execFile)("/bin/sh", command, { cwd, env, maxBuffer: 2 ** 28 })).stdout;
}

/** Each table's rows, as `pg_dump` writes them, but with bytes as characters. PostgreSQL undoes its own compression. */
export async function dumpOf(url: string): Promise<Record<string, Record<string, string>[]>> {
  const dump = await postgresProgram("pg_dump", url, ["--data-only"]);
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
