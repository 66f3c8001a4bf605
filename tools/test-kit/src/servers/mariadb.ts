import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { createConnection } from "mysql2/promise";
import { launchContainer, MOUNTED_FOLDER } from "./container.js";
import { claimFolder, copyTlsFiles } from "./data-folder.js";
import { startServer } from "./lifecycle.js";
import { reservePort } from "./ports.js";
import { launchProcess } from "./process-group.js";
import { findExecutable, homebrewFolders, locateServer, type Program } from "./programs.js";
import { LOOPBACK, type Server, type TlsFiles } from "./server.js";

/** MySQL does as well, and a machine that has it cannot have MariaDB beside it. `TEST_MYSQLD` names one to use. */
export const MARIADB: Program = {
  name: "MariaDB",
  apt: "mariadb-server",
  brew: "mariadb",
  find: () =>
    process.env.TEST_MYSQLD ||
    findExecutable(["mariadbd", "mysqld"], ["/usr/sbin", ...homebrewFolders("mariadb", "bin")]),
};

export interface MariaDbOptions {
  /** Offers TLS on the same port. */
  tls?: TlsFiles;
  /** As in the `[mysqld]` section of my.cnf. */
  settings?: Record<string, string | number>;
}

// The same in a container, whose image runs a command other than `mariadbd` as it is.
// The data is made aside and then renamed, so that an interrupted first start leaves no half-made database.
// A server that starts deletes the temporary tables in TMPDIR, those of other servers too.
const START = `
set -e
export TMPDIR="$PWD"
if [ ! -d data ]; then
  rm -rf new
  case "$("$1" --version)" in
    *MariaDB*) mariadb-install-db --no-defaults --datadir="$PWD/new" --skip-test-db --skip-name-resolve --innodb-log-file-size=32M ;;
    *) "$1" --no-defaults --initialize-insecure --datadir="$PWD/new" ;;
  esac
  mv new data
fi
exec "$1" --defaults-file="$PWD/my.cnf" --datadir="$PWD/data" --init-file="$PWD/init.sql"
`;

/** Its `url` is an administrator's, to the database `points`. */
export async function startMariaDb({ tls, settings }: MariaDbOptions = {}): Promise<Server> {
  const executable = await locateServer(MARIADB);
  const port = await reservePort();
  const folder = await claimFolder("mariadb");
  const home = executable ? folder.path : MOUNTED_FOLDER;
  const config = Object.entries({
    bind_address: executable ? LOOPBACK : "0.0.0.0",
    port,
    socket: "mariadb.sock",
    skip_name_resolve: 1,
    // A server ignores a `loose` setting that it does not know.
    loose_innodb_log_file_size: "32M",
    loose_mysqlx: 0,
    secure_file_priv: ".",
    // It refuses to run as root unless told to.
    ...(process.getuid?.() === 0 && { user: "root" }),
    ...(tls && { ssl_cert: `${home}/cert.pem`, ssl_key: `${home}/key.pem` }),
    ...settings,
  }).map(([name, value]) => `${name} = ${value}`);
  const init = [
    `CREATE USER IF NOT EXISTS admin IDENTIFIED BY '${folder.password}';`,
    "GRANT ALL ON *.* TO admin WITH GRANT OPTION;",
    "CREATE DATABASE IF NOT EXISTS points;",
  ];

  async function launch() {
    await writeFile(join(folder.path, "my.cnf"), ["[mysqld]", ...config, ""].join("\n"));
    await writeFile(join(folder.path, "init.sql"), init.join("\n"));
    if (tls) await copyTlsFiles(tls, folder.path);
    const command = ["/bin/sh", "-c", START, "sh", executable ?? "mariadbd"];
    if (!executable) return launchContainer({ image: "mariadb:11.4", command, folder, ports: [port] });
    return launchProcess({ command, folder, env: { PATH: `${dirname(executable)}:${process.env.PATH}` } });
  }

  const url = `mysql://admin:${folder.password}@${LOOPBACK}:${port}/points`;
  const probe = async () =>
    (await createConnection({ uri: url, connectTimeout: 5_000, allowPublicKeyRetrieval: true })).end();
  return startServer({ name: MARIADB.name, url, port, folder, launch, probe });
}
