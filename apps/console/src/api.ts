import type { paths } from "@points-ledger/api-types";
import { QueryClient } from "@tanstack/react-query";
import createFetchClient from "openapi-fetch";
import createQueryHooks from "openapi-react-query";
import { jsonOf, RequestError, send } from "./request";
import { session, signOut } from "./session";

export { RequestError };

/** Fresh enough to watch a fix take effect, and light enough to leave open on a wall. */
export const REFRESH_MS = 5_000;

/** For a download or a stream: the body is left unread. `signal` takes the place of the usual time limit. */
export async function fetchWithToken(request: Request, signal?: AbortSignal): Promise<Response> {
  const asked = session.get();
  if (asked.kind !== "signedIn") throw new RequestError("unauthorized");
  return send(request, asked.token, signal).catch((error: RequestError) => {
    if (error.code !== "unauthorized") throw error;
    // Some proxies pass a request on with no token once their session has ended.
    if (asked.token === undefined) throw new RequestError("signed_off");
    if (session.get() === asked) signOut("revoked");
    throw error;
  });
}

async function fetchJson(request: Request): Promise<Response> {
  const response = await fetchWithToken(request);
  await jsonOf(response.clone());
  return response;
}

/** An id for a path. A browser reads `.` and `..` there as directions, however they are escaped; the API trims the space. */
export function inPath(id: string): string {
  return id === "." || id === ".." ? ` ${id}` : id;
}

/** `api.useQuery` and `api.useMutation`, with paths, parameters and answers checked against the OpenAPI document. */
export const api = createQueryHooks(
  // Relative, so that the console works under any path prefix.
  createFetchClient<paths>({ baseUrl: ".", fetch: fetchJson }),
);

export function createQueryClient(): QueryClient {
  // The API may be reachable while the browser believes that it is offline.
  const networkMode = "always";
  return new QueryClient({
    defaultOptions: {
      queries: {
        networkMode,
        refetchInterval: REFRESH_MS,
        // A failure is shown at once, and the next refresh is the retry.
        retry: false,
        // A page that is opened again must not show the figures of its last visit as if they were current.
        gcTime: 0,
      },
      mutations: { networkMode },
    },
  });
}
