import { nameOfType } from "@points-ledger/words";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../api";
import type { ActionRecord, FailureRow } from "../api-types";
import { useMay } from "../caller";
import { useFormats } from "../formats";
import { lastList } from "../last-list";
import { links } from "../links";
import { ActionDialog } from "../parts/action-dialog";
import { ActionList } from "../parts/action-list";
import { ActionButton, ActionButtons, WhyNot } from "../parts/actions";
import { Evidence } from "../parts/evidence";
import { Facts, keyLink, When } from "../parts/facts";
import type { Tone } from "../parts/icon";
import { Loaded } from "../parts/loaded";
import { Notice } from "../parts/notice";
import { Page } from "../parts/page";
import { Reason, readableError } from "../parts/reason";
import { useWords } from "../words";

const TONES: Record<FailureRow["status"], Tone> = {
  pending: "warn",
  sent: "busy",
  applied: "good",
  exhausted: "bad",
  discarded: "plain",
  replaced: "plain",
};

function isOpen({ status }: FailureRow): boolean {
  return status === "pending" || status === "exhausted" || status === "discarded";
}

export function FailurePage({ id }: { id: number }): ReactNode {
  const { failure: words, failures, edit, history, actions: actionWords } = useWords();
  const query = api.useQuery("get", "/v1/failures/{id}", { params: { path: { id } } });
  const actions =
    api.useQuery("get", "/v1/failures/actions", { params: { query: { rowId: id } } }).data?.actions ?? [];
  const open = query.data && isOpen(query.data) ? query.data : undefined;
  const discardId = open?.status === "discarded" ? open.handled?.id : undefined;
  const buttons = useMay().handleFailures && open && (
    <div className="buttons">
      <Link className="button" to={links.editFailure(id)}>
        {edit.open}
      </Link>
      {discardId && (
        <ActionButton action="undo" selection={{ discardId, ids: [id] }} label={actionWords.undo.some} />
      )}
      <ActionButtons
        selection={{ ids: [id], status: open.status as "pending" }}
        discarded={open.status === "discarded"}
      />
    </div>
  );

  return (
    <Page title={words.title(id)} back={{ to: lastList(), label: failures.title }} aside={buttons}>
      {open && <WhyNot />}
      <Loaded query={query}>
        {(row) => (
          <>
            <Closure row={row} actions={actions} />
            <div className="columns">
              <section className="card stack">
                <Fault row={row} />
                <div className="field">
                  <h3>{words.content}</h3>
                  {/* Shown as it was sent. Parsing it to indent it would round a 64-bit id, and hide what made it invalid. */}
                  <pre>{row.content || words.noContent}</pre>
                </div>
              </section>
              <Details row={row} />
            </div>
          </>
        )}
      </Loaded>
      {actions.length > 0 && (
        <section className="card">
          <header>
            <h2>{history.title}</h2>
          </header>
          <ActionList actions={actions} />
        </section>
      )}
      <ActionDialog />
    </Page>
  );
}

/** Why it failed. It is red only while it still matters. */
export function Fault({ row }: { row: FailureRow }): ReactNode {
  const words = useWords().failure;
  const error = readableError(row, useFormats());
  return (
    <>
      {row.reason !== null && <Reason reason={row.reason} cause={row.cause} />}
      {error !== null && (
        <div className="field">
          <h3>{isOpen(row) ? words.error : words.pastError}</h3>
          <pre className={isOpen(row) ? "bad" : undefined}>{error}</pre>
        </div>
      )}
      {error !== row.lastError && <Evidence text={row.lastError} />}
    </>
  );
}

function Closure({ row, actions }: { row: FailureRow; actions: ActionRecord[] }): ReactNode {
  const words = useWords().failure;
  if (row.status === "applied") {
    return (
      <Notice tone="good" title={words.applied}>
        {words.appliedHint}
      </Notice>
    );
  }
  const replacementId = actions.find(({ edit }) => edit?.originalId === row.id)?.edit?.replacementId;
  if (replacementId === undefined) return null;
  const link = (
    <Link className="button" to={links.failure(replacementId)}>
      {words.toReplacement}
    </Link>
  );
  return (
    <Notice tone="plain" title={words.replaced} action={link}>
      {words.replacedHint}
    </Notice>
  );
}

function Details({ row }: { row: FailureRow }): ReactNode {
  const { failure: words, fields } = useWords();
  const formats = useFormats();
  const when = (time: string): ReactNode => <When time={time} />;
  return (
    <section className="card">
      <header>
        <h2>{words.details}</h2>
        <span className={`badge ${TONES[row.status]}`}>{words.statuses[row.status]}</span>
      </header>
      <Facts
        layout="rows"
        facts={[
          [fields.type, row.type && nameOfType(row.type, formats)],
          [fields.reqId, keyLink(row.reqId, "order")],
          [fields.userId, keyLink(row.userId)],
          [fields.orderNo, keyLink(row.orderNo, "order")],
          [fields.point, row.point !== null && formats.number(row.point)],
          [fields.amount, row.amount && formats.amount(row.amount)],
          [words.tries, words.triesOf(row.retriedTimes, row.retryLimit)],
          [words.next, row.nextRetryTime ? when(row.nextRetryTime) : words.noNext],
          [words.since, when(row.createTime)],
          [words.changed, when(row.updateTime)],
        ]}
      />
    </section>
  );
}
