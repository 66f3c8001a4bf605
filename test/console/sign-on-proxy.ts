import { once } from "node:events";
import { createServer, request as forward, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface SignOnProxy {
  url: string;
  /** The token that it adds to the requests of whoever has its cookie. */
  token: string;
  /** How it answers a call of the API that has no session. */
  turnsAway: 401 | 302;
  endSession(): void;
}

/** A company's proxy in small: a sign-in form that sets a cookie, and a token for each request with that cookie. */
export async function signOnProxy(apiUrl: string, token: string): Promise<SignOnProxy> {
  let session = 1;
  const url = await serve((request, response) => {
    const { method, url: path = "/", headers } = request;
    if (path === "/sign-in" && method === "POST")
      response.writeHead(303, { "set-cookie": `session=${session}`, location: "/" }).end();
    else if (path === "/sign-in")
      response
        .setHeader("content-type", "text/html")
        .end('<form method="post" action="/sign-in"><button>Log in</button></form>');
    else if (headers.cookie !== `session=${session}`)
      response.writeHead(path.startsWith("/v1/") ? proxy.turnsAway : 302, { location: "/sign-in" }).end("{}");
    else
      request.pipe(
        forward(
          apiUrl + path,
          { method, headers: { ...headers, authorization: `Bearer ${proxy.token}` } },
          (answer) => answer.pipe(response.writeHead(answer.statusCode as number, answer.headers)),
        ).on("error", () => response.destroy()),
      );
  });
  const proxy: SignOnProxy = { url, token, turnsAway: 401, endSession: () => void session++ };
  return proxy;
}

/** Serves on loopback until the test ends. */
export async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
