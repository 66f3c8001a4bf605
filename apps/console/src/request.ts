import type { components } from "@points-ledger/api-types";

/** The API answers a read within ten seconds, even with PostgreSQL gone. */
const GET_TIMEOUT_MS = 15_000;
/** A large replay takes longer. */
const POST_TIMEOUT_MS = 120_000;

type ErrorAnswer = components["schemas"]["Error"];
export type ErrorCode = ErrorAnswer["code"] | "no_answer" | "signed_off";

/** Every request that fails rejects with one of these. */
export class RequestError extends Error {
  /** `code` is the API's own, `no_answer`, or `signed_off` when a sign-on through a proxy has ended. */
  constructor(
    readonly code: string,
    message = "",
    override readonly cause?: ErrorAnswer["cause"],
  ) {
    super(message);
  }
}

/** Resolves only with a success, and leaves its body unread. Without a token, it counts on a proxy to add one. */
export async function send(
  request: Request,
  token: string | undefined,
  signal?: AbortSignal,
): Promise<Response> {
  if (token !== undefined) request.headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(request, {
    signal: signal ?? AbortSignal.timeout(request.method === "GET" ? GET_TIMEOUT_MS : POST_TIMEOUT_MS),
    // A proxy's redirect leads to its sign-in form, which this page may not load.
    redirect: token === undefined ? "manual" : "follow",
  }).catch(() => undefined);
  if (!response) throw new RequestError("no_answer");
  // The API sends no HTML. That came from a proxy: its error page, or its sign-in form.
  if (response.ok && !response.headers.get("content-type")?.includes("html")) return response;
  const answer: Partial<ErrorAnswer> | undefined = await response.json().catch(() => undefined);
  const isSignOn = token === undefined && asksToSignOn(response, answer?.code);
  throw new RequestError(
    isSignOn ? "signed_off" : (answer?.code ?? "no_answer"),
    answer?.message,
    answer?.cause,
  );
}

/** The proxy has no session, or the API has refused the token that the proxy added. */
function asksToSignOn({ type, status, headers }: Response, code: string | undefined): boolean {
  if (code === "unauthorized") return !!headers.get("www-authenticate")?.includes("invalid_token");
  return code === undefined && (type === "opaqueredirect" || status === 401 || status === 403);
}

/** A body that breaks off half way is no answer either. */
export function jsonOf<T>(response: Response): Promise<T> {
  return response.json().catch(() => Promise.reject(new RequestError("no_answer")));
}
