import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { chown, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import pg from "pg";
import { clientInContainer, launchContainer, MOUNTED_FOLDER } from "./container.js";
import { claimFolder, type DataFolder } from "./data-folder.js";
import { type Run, startServer } from "./lifecycle.js";
import { reservePort } from "./ports.js";
import { INHERITED_FOLDER, launchProcess } from "./process-group.js";
import { findExecutable, homebrewFolders, locateServer, type Program, versionedFolders } from "./programs.js";
import { type Account, LOOPBACK, type Server, type TlsFiles } from "./server.js";

export const POSTGRES: Program = {
  name: "PostgreSQL",
  apt: "postgresql",
  brew: "postgresql@17",
  find: () =>
    findExecutable(
      ["postgres"],
      [...versionedFolders("/usr/lib/postgresql", /^\d/, "bin"), ...homebrewFolders("postgresql", "bin")],
    ),
};

export interface PostgresOptions {
  dir?: string;
  /** Where its temporary folder is made, when there is no `dir`. */
  parent?: string;
  /** Offers TLS on the same port, to clients that ask with `sslmode`. */
  tls?: TlsFiles;
  /** As in postgresql.conf. */
  settings?: Record<string, string | number | boolean>;
  /** Starts as a copy of that server, and follows it. See `startPostgresPair`. */
  standbyOf?: Pick<Server, "url" | "hostForPeers">;
}

const IMAGE = "postgres:17";
const INITDB = ["--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"];
const BASE_BACKUP = ["pg_basebackup", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"];

/** Its `url` is a superuser's, to the database `points`. */
export async function startPostgres({
  dir,
  parent,
  tls,
  settings,
  standbyOf,
}: PostgresOptions = {}): Promise<Server> {
  const executable = await locateServer(POSTGRES);
  const user = process.getuid?.() === 0 ? unprivilegedAccount() : undefined;
  const port = await reservePort();
  const folder = await claimFolder("postgres", dir, parent);
  const flags = Object.entries({
    listen_addresses: executable ? LOOPBACK : "*",
    port,
    // The image sets a new database up through a first server that listens only on its socket.
    ...(executable && { unix_socket_directories: "" }),
    max_connections: 300,
    ...(tls && { ssl: "on", ssl_cert_file: "../cert.pem", ssl_key_file: "../key.pem" }),
    ...settings,
  }).flatMap(([name, value]) => ["-c", `${name}=${value}`]);

  async function launch(): Promise<Run> {
    await handOver(folder, tls, user);
    const primaryUrl = standbyOf?.url.replace(`@${LOOPBACK}`, `@${standbyOf.hostForPeers()}`);
    if (executable) return launchInstalled(realpathSync(executable), flags, folder, user, primaryUrl);
    return launchImage(port, flags, folder, user, primaryUrl);
  }

  const password = standbyOf ? new URL(standbyOf.url).password : folder.password;
  const url = `postgres://postgres:${password}@${LOOPBACK}:${port}/points`;
  const probe = () => ensureDatabase(port, password);
  return startServer({ name: POSTGRES.name, url, port, folder, launch, probe });
}

/** The shell command for a program such as `pg_dump`, which must be as new as the server at `url`. */
export async function postgresClient(name: string, url: string): Promise<string> {
  const executable = await locateServer(POSTGRES);
  if (!executable) return clientInContainer(IMAGE, new URL(url).port, name);
  return `"${join(dirname(realpathSync(executable)), name)}"`;
}

/** PostgreSQL refuses to run as root. */
export function unprivilegedAccount(): Account {
  const name = spawnSync("id", ["postgres"]).status === 0 ? "postgres" : "nobody";
  const id = (flag: string) => Number(spawnSync("id", [flag, name], { encoding: "utf8" }).stdout);
  return { uid: id("-u"), gid: id("-g") };
}

/** PostgreSQL must own its folder, and takes only a key that is its own and private. */
async function handOver({ path }: DataFolder, tls?: TlsFiles, user?: Account): Promise<void> {
  const owned = [path, join(path, "password")];
  for (const [part, source] of Object.entries(tls ? { cert: tls.cert, key: tls.key } : {})) {
    const copy = join(path, `${part}.pem`);
    await writeFile(copy, await readFile(source), { mode: 0o600 });
    owned.push(copy);
  }
  if (user) await Promise.all(owned.map((file) => chown(file, user.uid, user.gid)));
}

async function launchInstalled(
  postgres: string,
  flags: string[],
  folder: DataFolder,
  user?: Account,
  primaryUrl?: string,
) {
  const home = user && process.platform === "linux" ? INHERITED_FOLDER : folder.path;
  // With no locale set, PostgreSQL on macOS stops at start-up.
  const common = { folder, user, env: { LC_ALL: "C" } };

  if (!existsSync(join(folder.path, "data"))) {
    // Made aside and then renamed, so that an interrupted first start leaves no half-made database.
    await rm(join(folder.path, "new"), { recursive: true, force: true });
    const [program = "", ...args] = primaryUrl
      ? [...BASE_BACKUP, `--dbname=${primaryUrl}`]
      : ["initdb", ...INITDB, `--pwfile=${home}/password`];
    const command = [join(dirname(postgres), program), ...args, `--pgdata=${home}/new`];
    const making = await launchProcess({ ...common, command });
    await making.ended;
    if (!making.succeeded()) throw new Error(`${program} failed:\n${await readFile(folder.logFile, "utf8")}`);
    await rename(join(folder.path, "new"), join(folder.path, "data"));
  }

  return launchProcess({
    ...common,
    command: [postgres, "-D", `${home}/data`, ...flags],
    // SIGTERM would wait for every client to leave.
    stopSignal: "SIGINT",
    // Unlike SIGKILL, this reaches busy backends too, and frees the shared memory.
    cleanUp: "kill -QUIT 0",
  });
}

async function launchImage(
  port: number,
  flags: string[],
  folder: DataFolder,
  user?: Account,
  primaryUrl?: string,
) {
  // The image's own rules let no standby in from another container.
  const rules = ["local all all", "host all all all", "host replication all all"];
  const rulesFile = join(folder.path, "pg_hba.conf");
  await writeFile(rulesFile, rules.map((rule) => `${rule} scram-sha-256\n`).join(""));
  if (user) await chown(rulesFile, user.uid, user.gid);
  const server = ["postgres", ...flags, "-c", `hba_file=${MOUNTED_FOLDER}/pg_hba.conf`];

  // The entry point makes a new database for the command `postgres`, and runs any other as it is.
  const copyFirst = `[ -d data ] || { rm -rf new; ${BASE_BACKUP.join(" ")} --dbname="$PRIMARY_URL" --pgdata=new && mv new data; } && exec "$@"`;
  const command = primaryUrl ? ["/bin/sh", "-c", copyFirst, "sh", ...server] : server;
  const env = {
    PGDATA: `${MOUNTED_FOLDER}/data`,
    POSTGRES_PASSWORD_FILE: `${MOUNTED_FOLDER}/password`,
    POSTGRES_INITDB_ARGS: INITDB.join(" "),
    ...(primaryUrl && { PRIMARY_URL: primaryUrl }),
  };
  return launchContainer({ image: IMAGE, command, env, folder, ports: [port], user });
}

async function ensureDatabase(port: number, password: string): Promise<void> {
  // pg fills whatever is left out, or empty, from PG* variables.
  const client = new pg.Client({
    host: LOOPBACK,
    port,
    user: "postgres",
    password,
    database: "postgres",
    ssl: false,
    options: "-c statement_timeout=0",
    connectionTimeoutMillis: 5_000,
  });
  client.on("error", () => {});
  try {
    await client.connect();
    const { rowCount } = await client.query("SELECT FROM pg_database WHERE datname = 'points'");
    if (rowCount === 0) await client.query("CREATE DATABASE points");
  } finally {
    await client.end();
  }
}
