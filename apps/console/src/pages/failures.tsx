import { keepPreviousData } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api } from "../api";
import type { FailureRow } from "../api-types";
import { useMay } from "../caller";
import { useFormats } from "../formats";
import { useRememberList } from "../last-list";
import { links } from "../links";
import { ActionDialog } from "../parts/action-dialog";
import { ActionButtons, WhyNot } from "../parts/actions";
import { FailureGroups } from "../parts/failure-groups";
import { FailureTable, TickedBar } from "../parts/failure-table";
import { FailureTabs, LISTED_STATUSES, type ListedStatus } from "../parts/failure-tabs";
import { Loaded } from "../parts/loaded";
import { Notice } from "../parts/notice";
import { Empty, Page } from "../parts/page";
import { Pager, usePage } from "../parts/pager";
import { useWords } from "../words";

type Filter = { status: ListedStatus; reason?: string; errorKey?: string };

export function FailuresPage(): ReactNode {
  const [params] = useSearchParams();
  const words = useWords().failures;
  const status = LISTED_STATUSES.find((name) => name === params.get("status")) ?? "exhausted";
  const narrowed = { reason: params.get("reason") ?? undefined, errorKey: params.get("error") ?? undefined };
  const filter = { status, ...narrowed };
  const query = api.useQuery("get", "/v1/failures/errors", { params: { query: filter } });
  useRememberList();

  const isNarrowed = Object.values(narrowed).some((value) => value !== undefined);
  const back = isNarrowed ? { to: links.failures({ status }), label: words.allErrors } : undefined;
  const [none, noneHint] = isNarrowed ? [words.noneLikeThis] : words.none[status];
  const everything =
    narrowed.reason === undefined ? { all: true as const, status } : { reason: narrowed.reason, status };

  return (
    <Page key={JSON.stringify(narrowed)} title={words.title} back={back}>
      <div className="toolbar">
        <FailureTabs current={status} />
        {(query.data?.groups.length ?? 0) > 1 && (
          <div className="buttons">
            <ActionButtons selection={everything} discarded={status === "discarded"} />
          </div>
        )}
      </div>
      <Loaded query={query}>
        {({ groups, more }) =>
          groups.length === 0 ? (
            // Good news is not left standing under an error.
            !query.error && (
              <Empty icon="good" title={none}>
                {noneHint}
              </Empty>
            )
          ) : (
            <>
              <WhyNot />
              {more > 0 && (
                <Notice tone="plain" title={words.largestOf(groups.length, groups.length + more)}>
                  {words.largestHint}
                </Notice>
              )}
              <FailureGroups groups={groups} status={status} />
              {!query.error && <Rows key={status} filter={filter} />}
            </>
          )
        }
      </Loaded>
      <ActionDialog />
    </Page>
  );
}

function Rows({ filter }: { filter: Filter }): ReactNode {
  const { failures: words, failure } = useWords();
  const { status } = filter;
  const mayAct = useMay().handleFailures;
  const page = api.useQuery(
    "get",
    "/v1/failures",
    { params: { query: { ...filter, ...usePage() } } },
    // The old rows stay until the new ones come, so that the link that was pressed keeps the focus.
    { placeholderData: keepPreviousData },
  );
  const [ids, onChange] = useState<number[]>([]);

  return (
    <section className="card">
      <header>
        <h2>{words.list}</h2>
        <Pager next={page.data?.next} />
      </header>
      <Loaded query={page}>
        {({ failures }) => (
          <FailureTable
            rows={failures}
            standing={[
              status === "discarded" ? failure.statuses.discarded : failure.since,
              (row) => <Standing {...row} />,
            ]}
            ticks={mayAct ? { ids, onChange } : undefined}
          />
        )}
      </Loaded>
      <TickedBar ticks={{ ids, onChange }}>
        <ActionButtons selection={{ ids, status }} discarded={status === "discarded"} />
      </TickedBar>
    </section>
  );
}

function Standing({ status, handled, createTime, retriedTimes, retryLimit }: FailureRow): ReactNode {
  const words = useWords().failure;
  const formats = useFormats();
  const discard = status === "discarded" ? handled : null;
  const time = discard?.time ?? createTime;
  return (
    <>
      <time dateTime={time} title={formats.time(time)}>
        {formats.relative(time)}
      </time>
      <span className="quiet one-line">
        {discard ? (
          <Link to={links.action(discard.id ?? discard.time)}>{discard.by}</Link>
        ) : (
          words.retried(retriedTimes, retryLimit)
        )}
      </span>
    </>
  );
}
