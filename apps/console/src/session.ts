import { flushSync } from "react-dom";
import type { Caller } from "./api-types";
import { jsonOf, type RequestError, send } from "./request";
import { stored } from "./storage";
import { createStore } from "./store";

/** Why the form is shown again. `revoked`: the token was good earlier in this tab. */
export type Refusal = "unknown" | "wholeEntry" | "notAToken" | "revoked";

export type Session =
  /** It has no token behind a proxy that adds one. */
  | { kind: "signedIn"; token?: string; caller: Caller }
  /** The tab's token, or the address's, is being checked. */
  | { kind: "starting" }
  | { kind: "signedOut"; refusal?: Refusal }
  /** A proxy stands in front, and its sign-on has ended, is not accepted, or gives no role. */
  | { kind: "turnedAway"; error: RequestError }
  | { kind: "unanswered"; error: RequestError; again(): void };

/** In sessionStorage, so that it goes when the tab does. */
const kept = stored("sessionStorage", "points.token");
/** The page to come back to. The part of an address after `#` does not survive a sign-in form. */
const leftAt = stored("sessionStorage", "points.leftAt");
/** What a header can carry: printable ASCII, and no more of it than proxies pass on. */
const SECRET = /^[!-~]{1,4096}$/;

export const session = createStore<Session>({ kind: "starting" });

/** Counts sign-ins and sign-outs, so that a slow answer to one cannot undo the next. */
let latest = 0;

/** Signs in with the first of these that the API knows. */
export async function signIn(secrets: string[], refusal = refusalOf(secrets[0] ?? "")): Promise<void> {
  const mine = ++latest;
  for (const token of new Set(secrets.filter((secret) => SECRET.test(secret)))) {
    try {
      const caller = await jsonOf<Caller>(await send(new Request("./v1/me"), token));
      if (mine !== latest) return;
      kept.set(token);
      return session.set({ kind: "signedIn", token, caller });
    } catch (caught) {
      const error = caught as RequestError;
      if (mine !== latest) return;
      if (error.code !== "unauthorized")
        return session.set({ kind: "unanswered", error, again: () => signIn(secrets, refusal) });
    }
  }
  signOut(refusal);
}

/** Behind a proxy that adds a token, the API knows who this is without being given one. */
async function signInByProxy(): Promise<void> {
  const mine = ++latest;
  const next = await send(new Request("./v1/me"), undefined)
    .then((response) => jsonOf<Caller>(response))
    .then(
      (caller): Session => ({ kind: "signedIn", caller }),
      (error: RequestError): Session => {
        if (error.code === "unauthorized") return { kind: "signedOut" };
        if (error.code === "signed_off" || error.code === "forbidden") return { kind: "turnedAway", error };
        return { kind: "unanswered", error, again: signInByProxy };
      },
    );
  if (mine === latest) session.set(next);
}

/** Only loading the page takes the browser through the proxy's sign-in. */
export function signOnAgain(): void {
  leftAt.set(location.hash);
  location.reload();
}

function refusalOf(secret: string): Refusal {
  if (!SECRET.test(secret)) return "notAToken";
  return /^[^:]+:[a-z]+:./.test(secret) ? "wholeEntry" : "unknown";
}

export function signOut(refusal?: Refusal): void {
  latest++;
  kept.set(null);
  session.set({ kind: "signedOut", refusal });
}

/** Call it before the router starts and listens, so that the router never takes a secret for the name of a page. */
export function startSession(): void {
  if (!location.hash && leftAt.get()) history.replaceState(null, "", leftAt.get());
  leftAt.set(null);
  if (!signInFromAddress()) resume();
  addEventListener("popstate", signInFromAddress);
  // Back may bring this page out of the browser's cache as it was left, after another page of the tab has signed out.
  addEventListener("pageshow", ({ persisted }) => {
    const now = session.get();
    if (persisted && !(now.kind === "signedIn" && now.token === kept.get())) flushSync(resume);
  });
}

function resume(): void {
  const token = kept.get();
  session.set({ kind: "starting" });
  void (token === null ? signInByProxy() : signIn([token], "revoked"));
}

/** Signs in with the secret of a `#token=SECRET` address, and takes it out of the address and the history. */
function signInFromAddress(): boolean {
  const written = /^#token=(.*)/.exec(location.hash)?.[1];
  if (written === undefined) return false;
  history.replaceState(null, "", "#/");
  session.set({ kind: "starting" });
  // A secret may itself hold `%41`, or a program may have escaped it. The browser escapes only " < > and `.
  const unescaped = (escapes: RegExp): string => written.replace(escapes, decodeURIComponent);
  void signIn([unescaped(/%(?:22|3C|3E|60)/g), unescaped(/%[2-7][\dA-F]/gi)]);
  return true;
}
