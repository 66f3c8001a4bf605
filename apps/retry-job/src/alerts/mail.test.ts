import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { readSettings } from "@points-ledger/runtime";
import { makeCertificates } from "@points-ledger/test-kit/servers/certificates";
import { type MailSink, startMailSink } from "@points-ledger/test-kit/servers/mail-sink";
import { SMTPServer, type SMTPServerOptions } from "smtp-server";
import { afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { digestOf } from "../testing/example-digests.js";
import { DELIVERY_TIMEOUT_MS } from "./channel.js";
import { mailChannel } from "./mail.js";

let sink: MailSink;
beforeEach(async () => {
  sink = await startMailSink();
});
afterEach(async () => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  await sink.stop();
});

function deliver({ smtpUrl = sink.url, to = ["ops@example.com"], digest = digestOf(["invalid"]) } = {}) {
  return mailChannel({ smtpUrl, from: "Points <points@example.com>", to }).deliver(digest, to);
}

const check = (smtpUrl: string) => mailChannel({ smtpUrl, from: "points@example.com", to: [] }).check?.();

/** A server that misbehaves in ways the sink cannot. It never closes its own side. */
async function startRawServer(converse: (socket: Socket) => void): Promise<string> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    onTestFinished(() => void socket.destroy());
    converse(socket.on("error", () => {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("sends one mail, in plain text and HTML", async () => {
  await deliver({ digest: digestOf(["invalid"], { reqId: "订单\r\nBcc: other@example.com" }) });
  const body = expect.stringMatching(/points failures replay --reason invalid.*订单 Bcc/s);
  expect(sink.mails).toMatchObject([
    {
      from: "points@example.com",
      to: ["ops@example.com"],
      subject: "[points] 1 event ran out of retries",
      text: body,
      html: body,
    },
  ]);
});

test("writes only to the recipients it is asked to", async () => {
  const to = ["a@example.com", "b@example.com"];
  const channel = mailChannel({ smtpUrl: sink.url, from: "points@example.com", to });
  expect(channel.recipients).toEqual(to);
  await channel.deliver(digestOf(["invalid"]), ["b@example.com"]);
  expect(sink.mails[0]?.to).toEqual(["b@example.com"]);
});

test("returns the accepted recipients as they were written", async () => {
  const taken = [
    "On Call <Ops@Example.COM>",
    "ops@example.com",
    '"Ops, again" <ops@example.com>',
    "ops@例子.example",
    "值班@例子.example",
  ];
  sink.refuse.add("gone@example.com");
  expect(await deliver({ to: ["Gone <gone@EXAMPLE.com>", ...taken] })).toEqual(taken);
});

test("rejects with the server's answer when nobody takes it", async () => {
  sink.refuse.add("ops@example.com");
  await expect(deliver()).rejects.toThrow("550");
  sink.mode = "defer";
  await expect(deliver()).rejects.toThrow("451");
});

test("waits five seconds for a greeting", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  sink.mode = "hang";
  const failed = expect(deliver()).rejects.toThrow(/greeting/i);
  await vi.waitUntil(() => sink.attempts === 1, { interval: 5, timeout: 4_000 });
  await vi.advanceTimersByTimeAsync(5_000);
  await failed;
});

test("drops the socket of a server that stalls after its greeting, at the deadline", async () => {
  const deadline = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(deadline.signal);
  let stalled: Socket | undefined;
  const address = await startRawServer((socket) => {
    stalled = socket.on("data", () => deadline.abort());
    socket.write("220 ready\r\n");
  });
  await expect(deliver({ smtpUrl: `smtp://${address}` })).rejects.toThrow("No answer within 15 s");
  expect(timeout).toHaveBeenCalledWith(DELIVERY_TIMEOUT_MS);
  // A half-closed socket would go on taking these; a closed one resets the connection.
  const isReset = () => {
    stalled?.write("250-still here\r\n");
    return stalled?.destroyed;
  };
  await expect.poll(isReset, { timeout: 2_000 }).toBe(true);
});

test("never falls back from smtps:// to plain text", async () => {
  await expect(deliver({ smtpUrl: sink.url.replace("smtp:", "smtps:") })).rejects.toThrow();
  expect(sink.mails).toEqual([]);
});

describe("with a password", () => {
  let tls: Awaited<ReturnType<typeof makeCertificates>>;
  beforeAll(async () => {
    const folder = await mkdtemp(join(tmpdir(), "points-mail-"));
    tls = await makeCertificates(folder);
    return () => rm(folder, { recursive: true });
  });

  /** It asks for a login whether or not the line is encrypted, and quotes a wrong password back. */
  async function startGuardedServer(options: SMTPServerOptions = {}) {
    const logins: { secure: boolean }[] = [];
    const server = new SMTPServer({
      cert: await readFile(tls.cert),
      key: await readFile(tls.key),
      allowInsecureAuth: true,
      disableReverseLookup: true,
      onAuth({ username, password }, { secure }, answer) {
        logins.push({ secure });
        if (password === "p@ss-word") return answer(null, { user: username });
        answer(new Error(`${btoa(`\0${username}\0${password}`)} ${password}`));
      },
      ...options,
    });
    const listener = server.on("error", () => {}).listen(0, "127.0.0.1");
    await once(listener, "listening");
    onTestFinished(() => void listener.close());
    return { logins, url: `smtp://ops:p%40ss-word@127.0.0.1:${(listener.address() as AddressInfo).port}` };
  }

  // A running process cannot be made to trust another authority. test/tls.test.ts starts one that does.
  const ANY_CERTIFICATE = "?tls.rejectUnauthorized=false";

  async function expectRefused(smtpUrl: string, message: RegExp) {
    for (const attempt of [check, (smtpUrl: string) => deliver({ smtpUrl })]) {
      const error = await attempt(smtpUrl)?.catch((error) => error);
      expect(error.message).toMatch(message);
      expect(inspect(error)).not.toContain("ss-word");
    }
  }

  test("logs in after STARTTLS", async () => {
    const { url, logins } = await startGuardedServer();
    await check(url + ANY_CERTIFICATE);
    expect(await deliver({ smtpUrl: url + ANY_CERTIFICATE })).toEqual(["ops@example.com"]);
    expect(logins).toEqual([{ secure: true }, { secure: true }]);
  });

  test.each(["", "?requireTLS=false", "?ignoreTLS=true", "?opportunisticTLS=true"])(
    "never sends it to a server without STARTTLS, with %j in the URL",
    async (query) => {
      const { url, logins } = await startGuardedServer({ disabledCommands: ["STARTTLS"] });
      await expectRefused(url + query, /refuses STARTTLS, and a password is never sent in clear/);
      expect(logins).toEqual([]);
    },
  );

  test.each(["smtp:", "smtps:"])("names an untrusted certificate over %s", async (scheme) => {
    const { url, logins } = await startGuardedServer({ secure: scheme === "smtps:" });
    await expectRefused(url.replace("smtp:", scheme), /certificate is not trusted.*NODE_EXTRA_CA_CERTS/);
    expect(logins).toEqual([]);
  });

  test("keeps it out of errors, even when the server quotes it", async () => {
    const { url } = await startGuardedServer();
    await expectRefused(url.replace("p%40", "wr%40") + ANY_CERTIFICATE, /refuses the login.*535 \*{3} \*{3}/);
    expect(() => readSettings({ SMTP_URL: "smtp://ops:p/ss-word@" }, ["SMTP_URL"])).toThrow(
      /^SMTP_URL must be a URL(?!.*ss-word)/,
    );
  });

  test("a server that is down, or cannot check logins just now, passes the check", async () => {
    const later = Object.assign(new Error("Try again later"), { responseCode: 454 });
    const { url } = await startGuardedServer({ onAuth: (_login, _session, answer) => answer(later) });
    await expect(check(url + ANY_CERTIFICATE)).resolves.toBeUndefined();
    await sink.stop();
    await expect(check(sink.url)).resolves.toBeUndefined();
  });
});
