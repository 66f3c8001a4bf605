import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { Evidence } from "../parts/evidence";
import { ErrorNotice } from "../parts/loaded";
import { Notice } from "../parts/notice";
import { Switches } from "../parts/switches";
import { type Session, signIn, signOnAgain } from "../session";
import { useWords } from "../words";

export function SignInPage({ session }: { session: Exclude<Session, { kind: "signedIn" }> }): ReactNode {
  const { signIn: words, shell, loading } = useWords();
  const input = useRef<HTMLInputElement>(null);
  const [checking, setChecking] = useState(false);
  const id = useId();
  useEffect(() => {
    document.title = `${words.title} · ${shell.product}`;
    // Selected, so that the next paste replaces a token that was refused.
    if (session.kind !== "starting") input.current?.select();
    input.current?.focus();
  }, [words, shell, session]);

  if (session.kind === "starting") {
    return (
      <main className="alone">
        <div className="placeholder" role="progressbar" aria-label={loading.busy} />
      </main>
    );
  }
  const brand = (
    <h1 className="brand">
      <img src="icon.svg" alt="" />
      {shell.product}
    </h1>
  );
  const switches = (
    <div className="switches">
      <Switches />
    </div>
  );
  if (session.kind === "turnedAway") {
    const [title, hint] = session.error.code === "forbidden" ? words.noRole : words.notAccepted;
    return (
      <main className="alone">
        <div className="card stack">
          {brand}
          <Notice tone="bad" title={title}>
            {hint} <Evidence text={session.error.message} />
          </Notice>
          <button type="button" className="primary" onClick={signOnAgain}>
            {loading.again}
          </button>
        </div>
        {switches}
      </main>
    );
  }
  return (
    <main className="alone">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          setChecking(true);
          signIn([input.current?.value.trim() ?? ""]).finally(() => setChecking(false));
        }}
      >
        {brand}
        {session.kind === "unanswered" && <ErrorNotice error={session.error} again={session.again} />}
        {session.kind === "signedOut" && session.refusal && (
          <Notice tone="bad">{words.refusals[session.refusal]}</Notice>
        )}
        <div className="field">
          <label htmlFor={id}>{words.token}</label>
          <input
            ref={input}
            id={id}
            type="password"
            autoComplete="current-password"
            aria-describedby={`${id}-hint`}
            required
          />
          <p id={`${id}-hint`} className="quiet">
            {words.hint}
          </p>
        </div>
        <button type="submit" className="primary">
          {checking ? words.checking : words.title}
        </button>
      </form>
      {switches}
    </main>
  );
}
