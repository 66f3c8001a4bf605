import { useQueryClient } from "@tanstack/react-query";
import { lazy, type ReactNode, Suspense, useRef, useState } from "react";
import { api } from "../api";
import type { Rules } from "../api-types";
import { useCaller, useMay } from "../caller";
import { Confirm } from "../parts/confirm";
import { ErrorNotice, Loaded } from "../parts/loaded";
import { Notice } from "../parts/notice";
import { Empty } from "../parts/page";
import { Changes } from "../parts/rules/changes";
import { type Check, useCheck } from "../parts/rules/check";
import { Clash } from "../parts/rules/clash";
import { Cost } from "../parts/rules/cost";
import { type Edit, useEdit, withPlainBreaks } from "../parts/rules/draft";
import type { EditorHandle } from "../parts/rules/editor";
import { RulesFrame, useVersionLine } from "../parts/rules/rules-frame";
import { useWords } from "../words";

/** Larger than the rest of the console, and only this page needs it. */
const Editor = lazy(() => import("../parts/rules/editor").catch(() => ({ default: EditorMissing })));

function EditorMissing(): ReactNode {
  return <ErrorNotice error={{ code: "no_answer", message: "" }} again={() => location.reload()} />;
}

export function RulesEditPage(): ReactNode {
  const words = useWords().rules;
  const query = api.useQuery("get", "/v1/rules");
  const lineOf = useVersionLine();
  return (
    <RulesFrame tab="edit" lead={query.data && lineOf(query.data)}>
      {useMay().changeRules ? (
        <Loaded query={query}>{(inForce) => <Workbench inForce={inForce} />}</Loaded>
      ) : (
        <Empty icon="plain" title={words.mayNot}>
          {words.mayNotHint}
        </Empty>
      )}
    </RulesFrame>
  );
}

function Workbench({ inForce }: { inForce: Rules }): ReactNode {
  const words = useWords().rules;
  const { name } = useCaller();
  const queries = useQueryClient();
  const editor = useRef<EditorHandle>(null);
  const [asking, setAsking] = useState<"apply" | "discard">();
  const [stored, setEdit] = useEdit();
  const untouched = { source: withPlainBreaks(inForce.source), basedOn: inForce.version };
  const edit = stored && stored.source !== untouched.source ? stored : untouched;
  const { source, basedOn } = edit;
  const isEdited = edit !== untouched;
  const clashes = basedOn !== inForce.version;
  const check = useCheck(source);
  const draft = check.isCurrent ? check.draft : undefined;

  const applying = api.useMutation("post", "/v1/rules", {
    async onSettled(applied, error) {
      await queries.refetchQueries({ queryKey: api.queryOptions("get", "/v1/rules").queryKey });
      if (applied) setEdit(undefined);
      if (applied || error?.code === "conflict") setAsking(undefined);
    },
  });
  function takeMerged(merged: Edit): void {
    ask(undefined);
    setEdit(merged);
  }
  function ask(what: typeof asking): void {
    applying.reset();
    setAsking(what);
  }

  return (
    <>
      {applying.data && !isEdited && (
        <Notice tone="good" title={words.applied(applying.data.version)}>
          {words.appliedHint}
        </Notice>
      )}
      {clashes && <Clash edit={edit} inForce={inForce} onMerged={takeMerged} />}
      <div className="columns workbench">
        <section className="card">
          <header>
            <h2>{words.source}</h2>
            <span className="quiet">{isEdited ? words.draftOf(basedOn) : words.noDraft}</span>
          </header>
          <Suspense fallback={<div className="editor placeholder" />}>
            <Editor
              ref={editor}
              label={words.source}
              source={source}
              mistakes={check.isCurrent ? check.mistakes : undefined}
              onChange={(text) => setEdit(text === untouched.source ? undefined : { source: text, basedOn })}
            />
          </Suspense>
        </section>
        <section className="card stack verdict" aria-live="polite" aria-busy={!check.isCurrent}>
          <Verdict
            check={check}
            inForce={inForce}
            isEdited={isEdited}
            goTo={(line) => editor.current?.goTo(line)}
          />
          <div className="buttons">
            <button type="button" disabled={!isEdited} onClick={() => ask("discard")}>
              {words.discard}
            </button>
            <button
              type="button"
              className="primary"
              disabled={!isEdited || clashes || !draft}
              onClick={() => ask("apply")}
            >
              {words.apply}
            </button>
          </div>
        </section>
      </div>
      <Cost source={source} isValid={draft !== undefined} />
      {asking === "apply" && draft && isEdited && !clashes && (
        <Confirm
          title={words.askApply(inForce.version + 1)}
          confirm={words.confirmApply}
          tone="primary"
          working={applying.isPending}
          onConfirm={() => applying.mutate({ body: { source, basedOn } })}
          onClose={() => setAsking(undefined)}
        >
          <Changes before={inForce} after={draft} />
          <p className="quiet">{words.applyHint(name)}</p>
          {applying.error && <ErrorNotice error={applying.error} more={words.applyAgain} />}
        </Confirm>
      )}
      {asking === "discard" && (
        <Confirm
          title={words.askDiscard}
          confirm={words.discard}
          tone="danger"
          onConfirm={() => {
            setEdit(undefined);
            setAsking(undefined);
          }}
          onClose={() => setAsking(undefined)}
        >
          <p>{words.discardHint}</p>
        </Confirm>
      )}
    </>
  );
}

interface VerdictProps {
  check: Check;
  inForce: Rules;
  isEdited: boolean;
  goTo(line: number): void;
}

/** The draft's mistakes, or else what it changes. */
function Verdict({ check, inForce, isEdited, goTo }: VerdictProps): ReactNode {
  const words = useWords().rules;
  const { isCurrent, mistakes = [], draft, error } = check;
  if (error) return <ErrorNotice error={error} />;
  return (
    <div className={isCurrent ? "stack" : "stack stale"}>
      <h2>{isEdited && mistakes.length > 0 ? words.mistakes(mistakes.length) : words.whatChanges}</h2>
      {!isEdited && <p className="quiet">{words.editHint}</p>}
      {isEdited && draft && <Changes before={inForce} after={draft} />}
      {isEdited && mistakes.length > 0 && (
        <ul className="mistakes">
          {mistakes.map(({ line, message }) => (
            <li key={`${line} ${message}`}>
              <button type="button" onClick={() => goTo(line)}>
                <b>{words.line(line)}</b> {message}
              </button>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
