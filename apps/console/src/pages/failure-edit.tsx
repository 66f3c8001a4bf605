import { describeLastFailure, describeObjection, type Objection } from "@points-ledger/words";
import { type ReactNode, useId, useState } from "react";
import { useNavigate } from "react-router";
import { api } from "../api";
import type { EditPreview, FailureRow } from "../api-types";
import { useCaller, useMay } from "../caller";
import { useFormats } from "../formats";
import { links } from "../links";
import { WhyNot } from "../parts/actions";
import { ErrorNotice, Loaded } from "../parts/loaded";
import { NoteField } from "../parts/note-field";
import { Notice } from "../parts/notice";
import { Page } from "../parts/page";
import { isUnanswered } from "../unanswered";
import { useWords } from "../words";
import { Fault } from "./failure";

/** The API's ways of saying that the check no longer holds. */
const OUTDATED = ["not_open", "no_preview", "refused"];

export function FailureEditPage({ id }: { id: number }): ReactNode {
  const { edit: words, failure } = useWords();
  const mayAct = useMay().handleFailures;
  const query = api.useQuery("get", "/v1/failures/{id}", { params: { path: { id } } });
  return (
    <Page
      title={words.title(id)}
      lead={words.lead}
      back={{ to: links.failure(id), label: failure.title(id) }}
    >
      <WhyNot />
      <Loaded query={query}>
        {(row) => (
          <div className="columns">
            {mayAct && <Editor row={row} />}
            <section className="card stack">
              <Fault row={row} />
              <div className="field">
                <h3>{failure.content}</h3>
                <pre>{row.content || failure.noContent}</pre>
              </div>
            </section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

/** Only text that the ledger has just been asked about can be sent. */
function Editor({ row }: { row: FailureRow }): ReactNode {
  const { edit: words, actions } = useWords();
  const { name } = useCaller();
  const navigate = useNavigate();
  const fieldId = useId();
  const [content, setContent] = useState(row.content);
  const [note, setNote] = useState("");
  const params = { path: { id: row.id } };
  const checking = api.useMutation("post", "/v1/failures/{id}/edit/preview");
  const sending = api.useMutation("post", "/v1/failures/{id}/edit", {
    onSuccess: ({ time, id, repeatOf }) =>
      navigate(links.action(id ?? repeatOf ?? time), { replace: true, state: { repeated: id === null } }),
    onError: ({ code }) => OUTDATED.includes(code) && checking.reset(),
  });
  const throughId = checking.data?.kind === "sendable" ? checking.data.throughId : undefined;
  const error = checking.error ?? sending.error;

  function change(text: string): void {
    setContent(text);
    checking.reset();
  }

  function check(): void {
    sending.reset();
    checking.mutate({ params, body: { content } });
  }

  return (
    <section className="card stack">
      <div className="field">
        <label htmlFor={fieldId}>{words.message}</label>
        <textarea
          id={fieldId}
          className="message"
          value={content}
          spellCheck={false}
          autoCapitalize="off"
          disabled={sending.isPending}
          onChange={({ target }) => change(target.value)}
        />
        <p className="quiet">{words.keepReqId}</p>
      </div>
      {checking.data && <Outlook check={checking.data} />}
      {error &&
        (OUTDATED.includes(error.code) ? (
          <Notice tone="warn" title={actions.outdated}>
            {words.outdatedHint}
          </Notice>
        ) : (
          <ErrorNotice
            error={error}
            more={error === sending.error && isUnanswered(error) ? words.perhapsSent : undefined}
          />
        ))}
      <NoteField note={note} onChange={setNote} disabled={sending.isPending} />
      <div className="buttons">
        <span className="quiet recorded">{actions.recorded(name)}</span>
        <button
          type="button"
          className={throughId === undefined ? "primary" : undefined}
          disabled={sending.isPending}
          onClick={check}
        >
          {words.check}
        </button>
        <button
          type="button"
          className={throughId === undefined ? undefined : "primary"}
          disabled={throughId === undefined || sending.isPending}
          onClick={() => sending.mutate({ params, body: { content, note, throughId } })}
        >
          {sending.isPending ? actions.working : words.send}
        </button>
      </div>
    </section>
  );
}

function Outlook({ check }: { check: EditPreview }): ReactNode {
  const words = useWords().edit;
  const formats = useFormats();
  if (check.kind === "objection") {
    return (
      <Notice tone="bad" title={words.cannotSend}>
        <span className="sentence">{describeObjection(check.objection as Objection, formats)}</span>
      </Notice>
    );
  }
  const { verdict, userId } = check;
  if (verdict?.lastError) {
    return (
      <Notice tone="warn" title={words.wouldWait}>
        <span className="sentence">{describeLastFailure(verdict, formats)}</span>
      </Notice>
    );
  }
  if (verdict?.outcome === "duplicate") {
    return (
      <Notice tone="warn" title={words.duplicate}>
        {words.duplicateHint}
      </Notice>
    );
  }
  return (
    <Notice tone="good" title={words.sendable}>
      {verdict?.outcome === "scheduled" && words.wouldSchedule}
      {verdict?.point !== undefined &&
        userId !== null &&
        words.wouldChange(userId, formats.signed(verdict.point))}
    </Notice>
  );
}
