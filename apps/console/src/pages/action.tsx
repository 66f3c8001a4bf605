import { keepPreviousData } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { Link, useLocation, useSearchParams } from "react-router";
import { api, REFRESH_MS } from "../api";
import type { ActionResult, ActionRow } from "../api-types";
import { useMay } from "../caller";
import { useFormats } from "../formats";
import { lastList } from "../last-list";
import { links } from "../links";
import { ActionDialog } from "../parts/action-dialog";
import { ActionButton } from "../parts/actions";
import { type Fact, Facts } from "../parts/facts";
import { FailureTable, TickedBar } from "../parts/failure-table";
import type { Tone } from "../parts/icon";
import { Loaded } from "../parts/loaded";
import { Notice } from "../parts/notice";
import { Page } from "../parts/page";
import { Pager, usePage } from "../parts/pager";
import { Tabs } from "../parts/tabs";
import { useWords, type Words } from "../words";

/** Refresh often while rows are on their way, because somebody is watching the page. */
const WATCHING_MS = 500;
/** Each refresh looks every row up in the ledger, so a large replay is asked about less often. */
const MORE_MS_PER_ROW = 0.1;

/** The API counts an event that is held for later among those that the ledger has taken. */
type Outcome = ActionRow["outcome"] | "scheduled";

const TONES: Record<Outcome, Tone> = {
  applied: "good",
  scheduled: "warn",
  onItsWay: "busy",
  failedAgain: "bad",
  overtaken: "plain",
  discarded: "plain",
  restored: "good",
  leftAlone: "warn",
};
const OF_A_SEND: Outcome[] = ["applied", "onItsWay", "failedAgain"];
const FILTERS = ["failedAgain", "leftAlone"] as const;

/** `name` is the action's id or its time. */
export function ActionPage({ name }: { name: string }): ReactNode {
  const { result: words, history, failures } = useWords();
  const formats = useFormats();
  const query = api.useQuery(
    "get",
    "/v1/failures/actions/{action}",
    { params: { path: { action: name } } },
    {
      refetchInterval: ({ state: { data, error } }) =>
        data && !error
          ? (data.onItsWay > 0 ? WATCHING_MS : REFRESH_MS) + data.rows * MORE_MS_PER_ROW
          : REFRESH_MS,
    },
  );
  const { data } = query;
  const isRepeat: boolean | undefined = useLocation().state?.repeated;
  const undo = data && data.undoable > 0 && <ActionButton action="undo" selection={{ discardId: data.id }} />;

  return (
    <Page
      title={data ? words.title[data.action] : words.unknown}
      lead={data && `${history.by[data.action](data.by)} · ${formats.time(data.time)}`}
      back={{ to: lastList(), label: failures.title }}
      aside={undo}
    >
      {isRepeat && (
        <Notice tone="plain" title={words.alreadyDone}>
          {words.alreadyDoneHint}
        </Notice>
      )}
      <Loaded query={query}>
        {(result) => (
          <>
            {!query.error && <Verdict result={result} />}
            {result.leftAlone > 0 && (
              <Notice tone="warn" title={words.leftAlone(result.leftAlone)}>
                {words.leftAloneHint}
              </Notice>
            )}
            <Summary result={result} />
            {!query.error && <Rows result={result} />}
          </>
        )}
      </Loaded>
      <ActionDialog />
    </Page>
  );
}

function Verdict({ result }: { result: ActionResult }): ReactNode {
  const { result: words, overview } = useWords();
  const [tone, title, hint] = verdictOf(result, words);
  // Asked, not guessed from how long it has taken.
  const problems = api.useQuery("get", "/v1/overview", {}, { enabled: result.onItsWay > 0 }).data?.problems;
  const obstacles = (result.onItsWay > 0 ? (problems ?? []) : []).flatMap((problem) =>
    problem === "exhausted" ? [] : (overview.problems[problem][0] as string),
  );
  const toOverview = obstacles.length > 0 && (
    <Link className="button" to={links.overview()}>
      {overview.title}
    </Link>
  );
  return (
    <Notice tone={tone} title={title} action={toOverview}>
      {obstacles.length > 0 ? words.heldUp(obstacles) : hint}
    </Notice>
  );
}

function verdictOf(result: ActionResult, words: Words["result"]): [Tone, title: string, hint: string] {
  const { applied, scheduled, onItsWay, failedAgain, overtaken, discarded, restored, undoable } = result;
  if (onItsWay > 0) return ["busy", words.running(onItsWay), words.runningHint];
  if (failedAgain > 0) return ["bad", words.failed(failedAgain), words.failedHint];
  if (overtaken > 0) return ["plain", words.overtaken(overtaken), words.overtakenHint];
  if (discarded > undoable)
    return ["plain", words.notDiscarded(discarded - undoable, discarded), words.notDiscardedHint];
  if (discarded > 0) return ["plain", words.discarded(discarded), words.discardedHint];
  if (restored > 0) return ["good", words.restored(restored), words.restoredHint];
  if (scheduled > 0) return ["busy", words.scheduled(scheduled, applied - scheduled), words.scheduledHint];
  return ["good", words.fixed(applied), words.fixedHint];
}

function Summary({ result }: { result: ActionResult }): ReactNode {
  const { result: words, actions, failure } = useWords();
  const formats = useFormats();
  const { action, note, undoes, undoneBy, edit } = result;
  const sends = action === "replay" || action === "edit";
  const counts = { ...result, applied: result.applied - result.scheduled };
  const shown = [...OF_A_SEND, ...(["scheduled", "overtaken"] as const).filter((part) => counts[part] > 0)];
  const facts: Fact[] = [
    [actions.why, note],
    [
      words.related,
      undoes !== null && (
        <Link key="undoes" to={links.action(undoes)}>
          {words.toDiscard}
        </Link>
      ),
    ],
    [
      words.later,
      undoneBy !== null && (
        <Link key="undo" to={links.action(undoneBy)}>
          {words.toUndo}
        </Link>
      ),
    ],
    [
      words.original,
      edit && (
        <Link key="edit" to={links.failure(edit.originalId)}>
          {failure.title(edit.originalId)}
        </Link>
      ),
    ],
  ];
  const hasFacts = facts.some(([, value]) => value);
  if (!sends && !hasFacts) return null;
  return (
    <section className="card stack result">
      {sends && (
        <>
          <div className="progress" aria-hidden="true">
            {shown.map(
              (part) =>
                counts[part] > 0 && (
                  <div key={part} className={TONES[part]} style={{ flexGrow: counts[part] }} />
                ),
            )}
          </div>
          <dl className="facts figures legend">
            {shown.map((part) => (
              <div key={part} className={TONES[part]}>
                <dt>{words.outcomes[part]}</dt>
                <dd>{formats.number(counts[part])}</dd>
              </div>
            ))}
          </dl>
        </>
      )}
      {hasFacts && <Facts layout="rows" facts={facts} />}
    </section>
  );
}

function Rows({ result }: { result: ActionResult }): ReactNode {
  const { result: words, failures, actions } = useWords();
  const [ids, onChange] = useState<number[]>([]);
  const mayPutBack = useMay().handleFailures && result.undoable > 0;
  const formats = useFormats();
  const [params] = useSearchParams();
  const outcome = FILTERS.find((name) => name === params.get("outcome"));
  const query = api.useQuery(
    "get",
    "/v1/failures/actions/{action}/rows",
    { params: { path: { action: String(result.id) }, query: { outcome, ...usePage() } } },
    { placeholderData: keepPreviousData },
  );
  // The rows keep up with the counts, which are asked for more often.
  const { refetch } = query;
  const counts = OF_A_SEND.map((part) => result[part]).join();
  useEffect(() => void (counts && refetch()), [counts, refetch]);

  const tabs = FILTERS.filter((name) => result[name] > 0).map((name) => ({
    to: links.action(result.id, name),
    label: words.outcomes[name],
    count: formats.number(result[name]),
    current: name === outcome,
  }));
  const all = { to: links.action(result.id), label: words.all, current: !outcome };
  return (
    <section className="card">
      <header>
        <h2>{failures.list}</h2>
        <div className="buttons">
          {(tabs.length > 0 || outcome) && <Tabs label={words.outcome} tabs={[all, ...tabs]} />}
          <Pager next={query.data?.next} />
        </div>
      </header>
      <Loaded query={query}>
        {({ rows }) => (
          <FailureTable
            rows={rows}
            isPast={({ outcome }) => outcome === "applied" || outcome === "onItsWay"}
            standing={[words.outcome, (row) => <RowOutcome {...row} />]}
            ticks={
              mayPutBack
                ? {
                    ids,
                    onChange,
                    among: rows.flatMap(({ id, outcome, since }) =>
                      outcome === "discarded" && !since ? id : [],
                    ),
                  }
                : undefined
            }
          />
        )}
      </Loaded>
      <TickedBar ticks={{ ids, onChange }}>
        <ActionButton
          action="undo"
          selection={{ discardId: result.id, ids }}
          label={actions.undo.some}
          className="primary"
        />
      </TickedBar>
    </section>
  );
}

function RowOutcome({ outcome, deliverAt, since }: ActionRow): ReactNode {
  const words = useWords().result;
  const formats = useFormats();
  if (outcome === "discarded" && since)
    return <Link to={links.action(since.id)}>{words.since[since.action]}</Link>;
  const shown = deliverAt ? "scheduled" : outcome;
  return (
    <>
      <span className={`badge ${TONES[shown]}`}>{words.outcomes[shown]}</span>
      {deliverAt && <div className="quiet">{formats.time(deliverAt)}</div>}
    </>
  );
}
