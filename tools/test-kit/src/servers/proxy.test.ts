import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startProxy } from "./proxy.js";

async function proxiedEcho() {
  const received: string[] = [];
  const echo = createServer((socket) => {
    socket.on("error", () => {}).on("data", (chunk) => received.push(String(chunk)));
    socket.pipe(socket);
  });
  await once(echo.listen(0, "127.0.0.1"), "listening");
  const proxy = await startProxy(`echo://me:secret@127.0.0.1:${(echo.address() as AddressInfo).port}/path`);
  onTestFinished(async () => {
    await proxy.stop();
    echo.close();
  });
  const dial = () => connect(Number(new URL(proxy.url).port), "127.0.0.1").on("error", () => {});
  return { proxy, received, dial };
}

async function ask(socket: Socket, text: string): Promise<string> {
  socket.write(text);
  return String(await once(socket, "data"));
}

test("only the port of the URL changes", async () => {
  const { proxy } = await proxiedEcho();
  expect(proxy.url).toMatch(/^echo:\/\/me:secret@127\.0\.0\.1:\d+\/path$/);
});

test("cut resets old and new links until restored", async () => {
  const { proxy, dial } = await proxiedEcho();
  const old = dial();
  await ask(old, "before");

  proxy.cut();
  expect(await once(old, "error")).toMatchObject([{ code: "ECONNRESET" }]);
  await expect(ask(dial(), "during")).rejects.toThrow();

  proxy.restore();
  expect(await ask(dial(), "after")).toBe("after");
});

test("a frozen link stays silent and open, even after restore and its client's FIN", async () => {
  const { proxy, received, dial } = await proxiedEcho();
  const old = dial();
  await ask(old, "before");

  proxy.freeze();
  old.write("swallowed");
  proxy.restore();
  old.end("swallowed too");

  expect(await ask(dial(), "after")).toBe("after");
  expect(received).toEqual(["before", "after"]);
  expect(old.readyState).toBe("readOnly");
});

test("dropReplyAfter delivers the request and loses its reply, once", async () => {
  const { proxy, received, dial } = await proxiedEcho();
  const dropped = proxy.dropReplyAfter((chunk) => chunk.includes("COMMIT"));
  const link = dial();

  expect(await ask(link, "BEGIN")).toBe("BEGIN");
  await expect(ask(link, "COMMIT")).rejects.toMatchObject({ code: "ECONNRESET" });
  await dropped;

  expect(received).toEqual(["BEGIN", "COMMIT"]);
  expect(await ask(dial(), "COMMIT")).toBe("COMMIT");
});

test("delayRepliesAfter delivers the request, and holds its link's replies until they are let go", async () => {
  const { proxy, received, dial } = await proxiedEcho();
  proxy.delayRepliesAfter((chunk) => chunk.includes("slow"), 600_000);
  const link = dial();
  const reply = ask(link, "slow");

  await expect.poll(() => received).toEqual(["slow"]);
  expect([await ask(dial(), "quick"), link.bytesRead]).toEqual(["quick", 0]);
  proxy.restore();
  expect([await reply, await ask(link, "slow")]).toEqual(["slow", "slow"]);
});
