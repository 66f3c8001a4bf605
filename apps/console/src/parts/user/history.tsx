import { lookUp } from "@points-ledger/words";
import { keepPreviousData } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { useNavigationType, useSearchParams } from "react-router";
import { api, inPath, REFRESH_MS } from "../../api";
import type { EntryType } from "../../api-types";
import { useWords, type Words } from "../../words";
import { DayField } from "../day-field";
import { Loaded } from "../loaded";
import { Notice } from "../notice";
import { Pager, usePage } from "../pager";
import { Timeline } from "../timeline";

type Kind = keyof Words["user"]["kinds"];

/** Which choice of the filter shows each type. */
const KIND_OF: Record<EntryType, Kind> = {
  ADD: "earned",
  RECHARGE: "earned",
  CHARGING: "earned",
  INVITE: "earned",
  VERIFY: "earned",
  ACTION: "earned",
  MATURE: "earned",
  CORRECT: "earned",
  IMPORT: "earned",
  DEDUCT: "spent",
  HOLD: "spent",
  CAPTURE: "spent",
  RELEASE: "spent",
  REFUND: "refunds",
  EXPIRE: "expired",
  ADJUST: "adjusted",
  FREEZE: "adjusted",
  UNFREEZE: "adjusted",
  CLOSE: "adjusted",
};

/** The filter and the page are in the address, so Back and a link to a colleague keep them. */
export function History({ userId, isQuiet }: { userId: string; isQuiet: boolean }): ReactNode {
  const words = useWords().user;
  const [params, setParams] = useSearchParams();
  const page = usePage();
  const [kind, from, to] = ["kind", "from", "to"].map((name) => params.get(name) || undefined);
  const type =
    Object.entries(KIND_OF)
      .flatMap(([type, own]) => (own === kind ? type : []))
      .join() || undefined;
  const isFiltered = !!(type || from || to);
  const query = api.useQuery(
    "get",
    "/v1/users/{id}/timeline",
    { params: { path: { id: inPath(userId) }, query: { ...page, type, from, to } } },
    // A filter may have to look through the whole account, which is too much to do every few seconds.
    { placeholderData: keepPreviousData, refetchInterval: !isFiltered && REFRESH_MS },
  );

  const card = useRef<HTMLElement>(null);
  const isNewStep = useNavigationType() === "PUSH";
  const shown = useRef(page.before);
  useEffect(() => {
    if (isNewStep && shown.current !== page.before) card.current?.scrollIntoView();
    shown.current = page.before;
  }, [isNewStep, page.before]);

  function choose(name: string, value: string): void {
    const next = new URLSearchParams(params);
    next.delete("before");
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  }

  return (
    <section className="card history" ref={card}>
      <header>
        <h2>{words.history}</h2>
        <div className="filters">
          <select
            aria-label={words.kind}
            value={lookUp(words.kinds, kind ?? null) ? kind : ""}
            onChange={({ target }) => choose("kind", target.value)}
          >
            <option value="">{words.everything}</option>
            {Object.entries(words.kinds).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
          <DayField label={words.from} day={from} onChange={(day) => choose("from", day)} />
          <DayField label={words.to} day={to} onChange={(day) => choose("to", day)} />
        </div>
      </header>
      <Loaded query={query} isQuiet={isQuiet}>
        {({ timeline, next, truncated }) => (
          <div className={query.isPlaceholderData ? "stack stale" : "stack"}>
            {timeline.length > 0 ? (
              <Timeline items={timeline} known={[userId]} />
            ) : (
              <p className="none quiet">{isFiltered ? words.noMatch : words.noHistory}</p>
            )}
            {truncated && <Notice tone="plain">{words.manyDeclined}</Notice>}
            <Pager next={next} />
          </div>
        )}
      </Loaded>
    </section>
  );
}
