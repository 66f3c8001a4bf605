import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findExecutable, homebrewFolders, locateProgram, type Program } from "./programs.js";
import { LOOPBACK, type TlsFiles } from "./server.js";

const OPENSSL: Program = {
  name: "OpenSSL",
  apt: "openssl",
  brew: "openssl",
  find: () => findExecutable(["openssl"], homebrewFolders("openssl", "bin")),
};

/** A private authority, and a certificate that it has signed for the loopback address. */
export async function makeCertificates(folder: string, days = 2): Promise<TlsFiles & { ca: string }> {
  const executable = await locateProgram(OPENSSL);
  const openssl = (line: string) => execFileSync(executable, line.split(" "), { cwd: folder, stdio: "pipe" });
  writeFileSync(join(folder, "names.cnf"), `subjectAltName = IP:${LOOPBACK}\n`);
  openssl("req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=authority -keyout ca-key.pem -out ca.pem");
  openssl("req -newkey rsa:2048 -nodes -subj /CN=server -keyout key.pem -out request.pem");
  openssl(
    `x509 -req -in request.pem -CA ca.pem -CAkey ca-key.pem -set_serial 1 -days ${days} -extfile names.cnf -out cert.pem`,
  );
  return { ca: join(folder, "ca.pem"), cert: join(folder, "cert.pem"), key: join(folder, "key.pem") };
}
