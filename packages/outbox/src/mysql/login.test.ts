import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { testContext } from "@points-ledger/test-kit/context";
import { add } from "@points-ledger/test-kit/events";
import { proxyTo } from "@points-ledger/test-kit/roles";
import { type Server, startMariaDb } from "@points-ledger/test-kit/servers";
import { makeCertificates } from "@points-ledger/test-kit/servers/certificates";
import { mySqlService } from "@points-ledger/test-kit/services";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { deploy } from "../testing/deployment.js";
import { createMySqlOutbox } from "./migrate.js";

let server: Server;
let authorities: { own: string; other: string };
beforeAll(async () => {
  const folders = await Promise.all([1, 2].map(() => mkdtemp(join(tmpdir(), "points-tls-"))));
  const [own, other] = await Promise.all(folders.map((folder) => makeCertificates(folder)));
  authorities = { own: own.ca, other: other.ca };
  server = await startMariaDb({ tls: own });
  return () => server.dispose().then(() => Promise.all(folders.map((path) => rm(path, { recursive: true }))));
});

const migrate = (DATABASE_URL) => callPoints(["migrate", "--producer-only"], { DATABASE_URL });
const refused = (why) => ({ code: 2, stderr: expect.stringMatching(why) });

test("the server's default login works without TLS, when its cache of logins is empty too", async () => {
  const service = await mySqlService(server.url, ["FLUSH PRIVILEGES"]);
  expect(await migrate(service.url)).toMatchObject({ code: 0 });
  await service.query("FLUSH PRIVILEGES");
  await service.insert(add("a", "u"));
  const { reqIds, startJob } = await deploy(service.url);
  await startJob();
  await expect.poll(reqIds).toEqual(["a"]);
});

test("migrate waits for a server that is away, and not for a login that the driver refuses", async () => {
  const service = await mySqlService(server.url, [
    "/*M! INSTALL SONAME 'auth_ed25519' */ /*!80000 DO 0 */",
    "CREATE USER stranger IDENTIFIED /*M! VIA ed25519 USING PASSWORD('secret') */ /*!80000 BY 'secret' */",
  ]);
  const stranger = Object.assign(new URL(service.url), { username: "stranger", password: "secret" });
  expect(await migrate(`${stranger}?allowPublicKeyRetrieval=false`)).toMatchObject(
    refused(/ed25519|public key/),
  );

  const proxy = await proxyTo(service.url);
  proxy.cut();
  const context = testContext();
  const creating = createMySqlOutbox(proxy.url, context.log);
  await expect.poll(() => context.lines).toMatchObject([{ msg: "waiting for MySQL" }]);
  proxy.restore();
  expect(await creating).toBe(true);
});

test("a server that requires TLS is reached by its authority alone, whatever name its certificate has", async () => {
  const service = await mySqlService(server.url, ["SET GLOBAL require_secure_transport = ON"]);
  onTestFinished(async () => void (await service.query("SET GLOBAL require_secure_transport = OFF")));
  const byName = service.url.replace("127.0.0.1", "localhost");
  const url = `${byName}?sslCa=${authorities.own}`;
  // MariaDB 10 answers a login without TLS as it does a wrong password.
  expect(
    await Promise.all([byName, `${byName}?sslCa=${authorities.other}`, `${url}&ssl=true`, url].map(migrate)),
  ).toMatchObject([
    refused(/sslCa|Access denied/),
    refused(/certificate/),
    refused(/does not match/),
    { code: 0 },
  ]);

  await service.insert(add("a", "u"));
  const { reqIds, startJob } = await deploy(`${service.url}?sslCa=${authorities.own}`);
  await startJob();
  await expect.poll(reqIds).toEqual(["a"]);
});
