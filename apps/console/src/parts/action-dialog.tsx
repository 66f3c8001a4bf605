import { describeLastFailure, nameOfReason } from "@points-ledger/words";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { api } from "../api";
import type { Preview } from "../api-types";
import { useCaller, useMay } from "../caller";
import { useFormats } from "../formats";
import { links } from "../links";
import { isUnanswered } from "../unanswered";
import { useWords } from "../words";
import type { Intent } from "./actions";
import { Confirm } from "./confirm";
import { Facts } from "./facts";
import { ErrorNotice } from "./loaded";
import { NoteField } from "./note-field";
import { Notice } from "./notice";
import { StakeFigures } from "./reason";

/** The API's ways of saying that the preview no longer holds. */
const OUTDATED = ["not_open", "no_preview"];

/** Put it on every page that has an `ActionButton`. */
export function ActionDialog(): ReactNode {
  const { state, key } = useLocation();
  const intent: Intent | undefined = state?.intent;
  return useMay().handleFailures && intent && <Dialog key={key} {...intent} />;
}

/** Shows what an action would touch, does just that once confirmed, and then opens the page with its result. */
function Dialog({ action, selection }: Intent): ReactNode {
  const words = useWords().actions;
  const { name } = useCaller();
  const isOpen = useRef(false);
  const navigate = useNavigate();
  const [note, setNote] = useState("");
  // Not a query, which would refresh: what is confirmed must be what the person has read.
  const previewing = api.useMutation("post", "/v1/failures/preview");
  const acting = api.useMutation("post", `/v1/failures/${action}`, {
    // Also if the person has gone Back meanwhile, and then the page that they are on stays in the history.
    onSuccess: ({ id, repeatOf }) => {
      const done = id ?? repeatOf;
      if (done) navigate(links.action(done), { replace: isOpen.current, state: { repeated: id === null } });
    },
  });
  const askForPreview = previewing.mutate;

  useEffect(() => {
    isOpen.current = true;
    askForPreview({ body: { action, ...selection } });
    return () => {
      isOpen.current = false;
    };
  }, [action, selection, askForPreview]);

  function previewAgain(): void {
    acting.reset();
    askForPreview({ body: { action, ...selection } });
  }

  function confirm({ throughId }: Preview): void {
    // Only an undo has a discardId.
    acting.mutate({ body: { discardId: selection.discardId as number, throughId, note } });
  }

  const preview = previewing.data;
  const working = acting.isPending;
  const outdated =
    (acting.data?.id === null && !acting.data.repeatOf) || OUTDATED.includes(acting.error?.code ?? "");
  const confirmable = preview !== undefined && preview.rows > 0 && !outdated;
  const title = !preview
    ? words[action].one
    : preview.rows > 0
      ? words[action].ask(preview.rows)
      : words.nothingLeft;
  const again = (
    <button type="button" onClick={previewAgain}>
      {words.previewAgain}
    </button>
  );
  return (
    <Confirm
      title={title}
      confirm={words[action].one}
      tone={action === "discard" ? "danger" : "primary"}
      working={working}
      aside={words.recorded(name)}
      onConfirm={confirmable ? () => confirm(preview) : undefined}
      onClose={() => navigate(-1)}
    >
      {!preview && !previewing.error && <div className="placeholder" />}
      {previewing.error && <ErrorNotice error={previewing.error} again={previewAgain} />}
      {preview?.rows === 0 && <p>{words.nothingLeftHint}</p>}
      {confirmable && (
        <>
          <Consequences {...preview} />
          <NoteField note={note} onChange={setNote} disabled={working} />
        </>
      )}
      {outdated ? (
        <Notice tone="warn" title={words.outdated} action={again}>
          {words.outdatedHint}
        </Notice>
      ) : (
        acting.error && (
          <ErrorNotice error={acting.error} more={isUnanswered(acting.error) ? words.partly : undefined} />
        )
      )}
    </Confirm>
  );
}

function Consequences({ action, forecast, more, ...stake }: Preview): ReactNode {
  const words = useWords().actions;
  const formats = useFormats();
  const { checked = 0, alreadyApplied = 0, wouldFail = 0, wouldWait = 0, example } = forecast ?? {};
  const sample = checked < stake.rows ? words.sampled(checked) : undefined;
  const allApplied = alreadyApplied === stake.rows;
  return (
    <>
      {!allApplied && <p>{words[action].effect}</p>}
      <div className="inset stack">
        <StakeFigures stake={stake} />
        <Facts
          layout="inline"
          facts={stake.reasons.map(({ reason, rows }) => [
            nameOfReason(reason, formats),
            formats.number(rows),
          ])}
        />
      </div>
      {more && (
        <Notice tone="plain" title={words.onlyOldest(stake.rows)}>
          {words.onlyOldestHint}
        </Notice>
      )}
      {alreadyApplied > 0 && (
        <Notice tone="plain" title={words.alreadyApplied(alreadyApplied)}>
          {words.alreadyAppliedHint} {sample}
        </Notice>
      )}
      {action === "replay" && example && (
        <Notice tone="warn" title={wouldFail > 0 ? words.wouldFail(wouldFail) : words.wouldWait(wouldWait)}>
          {words.ledgerSays(describeLastFailure(example, formats) ?? "")} {sample}
        </Notice>
      )}
    </>
  );
}
