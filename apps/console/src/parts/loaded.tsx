import { describeLastFailure, lookUp } from "@points-ledger/words";
import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { RequestError } from "../api";
import { useFormats } from "../formats";
import { signOnAgain } from "../session";
import { useWords } from "../words";
import { Evidence } from "./evidence";
import { Notice } from "./notice";

type ErrorAnswer = Pick<RequestError, "code" | "message" | "cause">;

/** With any other code the API's own message is shown too, since only that names the field or the limit. */
const SAID_IN_FULL = [
  "no_answer",
  "unavailable",
  "busy",
  "undecided",
  "not_found",
  "not_open",
  "unauthorized",
  "signed_off",
  "issuer_unavailable",
];

/** Shows a query's answer, its error, or that it is loading. After an error the last answer stays, faded. */
export function Loaded<T>({
  query,
  isQuiet,
  children,
}: {
  query: UseQueryResult<T, ErrorAnswer>;
  /** Another part of the page shows an error already. */
  isQuiet?: boolean;
  children(data: T): ReactNode;
}): ReactNode {
  const words = useWords().loading;
  // A query that has never had an answer drops its error whenever it asks again. In an outage each try takes
  // seconds, so the error is kept here to stay on the screen.
  const [lastError, setLastError] = useState(query.error);
  if (query.error && query.error !== lastError) setLastError(query.error);
  const onlyFailed = query.errorUpdateCount > 0 && query.dataUpdatedAt === 0;
  const error = query.error ?? (onlyFailed ? lastError : null);
  const data = onlyFailed ? undefined : query.data;
  return (
    <>
      {error && !isQuiet && (
        <ErrorNotice error={error} more={data && words.stale} again={() => query.refetch()} />
      )}
      {data && <div className={error ? "stack stale" : "stack"}>{children(data)}</div>}
      {!data && !error && <div className="placeholder" role="progressbar" aria-label={words.busy} />}
    </>
  );
}

interface ErrorProps {
  error: ErrorAnswer;
  more?: string;
  again?(): void;
}

export function ErrorNotice({ error, more, again }: ErrorProps): ReactNode {
  const words = useWords().loading;
  const [title, hint] = lookUp(words.errors, error.code) ?? [words.other, ""];
  const [label, onClick] =
    error.code === "signed_off" ? [words.signOnAgain, signOnAgain] : [words.again, again];
  const retry = onClick && (
    <button type="button" onClick={onClick}>
      {label}
    </button>
  );
  return (
    <Notice tone="bad" title={title} action={retry}>
      {error.cause ? <Because cause={error.cause} message={error.message} /> : hint} {more}
      {!error.cause && !SAID_IN_FULL.includes(error.code) && <Evidence text={error.message} />}
    </Notice>
  );
}

function Because({ cause, message }: { cause: { kind: string }; message: string }): ReactNode {
  return describeLastFailure({ cause, lastError: message }, useFormats());
}
