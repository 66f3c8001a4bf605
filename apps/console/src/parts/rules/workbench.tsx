import { editFile, type FileValues, nameOf, valuesOf } from "@points-ledger/rules/edit";
import { type ReactNode, Suspense, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";
import type { Mistake, Rules } from "../../api-types";
import { links } from "../../links";
import { useWords } from "../../words";
import { Confirm } from "../confirm";
import { later } from "../later";
import { Loaded } from "../loaded";
import { Notice } from "../notice";
import { Tabs } from "../tabs";
import { Applied, ApplyDialog } from "./apply";
import { useCheck } from "./check";
import { Clash } from "./clash";
import { Cost } from "./cost";
import { withPlainBreaks } from "./draft";
import { hasControl } from "./form/mistakes";
import { Recipes } from "./form/recipes";
import { RuleForm, titleIn } from "./form/rule-form";
import { useTotals } from "./given";
import { Warnings } from "./remarks";
import { RuleList } from "./rule-list";
import { Sample } from "./sample";
import { useTitles } from "./titles";
import { useUndoableEdit } from "./undo";
import { Verdict } from "./verdict";
import { useVersion } from "./version";

/** Larger than the rest of the console, and most people never open it. */
const Editor = later(() => import("./editor"));

/** The draft is one YAML text. The forms and the editor are two ways to change it. */
export default function Workbench({ inForce }: { inForce: Rules }): ReactNode {
  const words = useWords().rules;
  const navigate = useNavigate();
  const [params] = useSearchParams();
  const [asking, setAsking] = useState<"apply" | "discard">();
  const [applied, setApplied] = useState<number>();
  const [wantedLine, setWantedLine] = useState<{ line: number }>();
  const [cameFrom, setCameFrom] = useState<string>();
  const addLink = useRef<HTMLAnchorElement>(null);
  const totals = useTotals().data;

  const { edit: stored, set, undo, finish } = useUndoableEdit();
  const untouched = { source: withPlainBreaks(inForce.source), basedOn: inForce.version };
  const edit = stored && stored.source !== untouched.source ? stored : untouched;
  const { source, basedOn } = edit;
  const isEdited = edit !== untouched;
  const isBehind = basedOn !== inForce.version;
  const check = useCheck(source);
  const draft = check.isCurrent ? check.draft : undefined;
  const file = useMemo(() => valuesOf(source), [source]);
  const written = useMemo(() => valuesOf(untouched.source)?.rules ?? [], [untouched.source]);
  const called = useTitles(file && { rules: file.rules.map(titleIn) }, inForce);

  // The answer to an Apply may have been lost. If it went through, the version after the draft's own is the draft.
  const isFollowed = stored !== undefined && stored.basedOn < inForce.version;
  const following = useVersion((stored?.basedOn ?? 0) + 1, isFollowed);
  const landedAs =
    isFollowed && following.data?.source === stored.source ? following.data.version : undefined;
  function onApplied(version: number): void {
    finish();
    setAsking(undefined);
    setApplied(version);
  }
  const onLanded = useEffectEvent(onApplied);
  useEffect(() => void (landedAs && onLanded(landedAs)), [landedAs]);
  if (isBehind && asking === "apply") setAsking(undefined);

  function write(text: string, how?: "typed"): void {
    if (text === source) return;
    set(text === untouched.source ? undefined : { source: text, basedOn }, how);
    setApplied(undefined);
  }
  const change = (how: (file: FileValues) => FileValues, typed?: "typed"): void =>
    write(editFile(source, how), typed);

  const view = params.get("view");
  const place = file?.rules.findIndex((rule) => nameOf(rule) === params.get("rule")) ?? -1;
  const openRule = view === null && place >= 0 ? (params.get("rule") as string) : undefined;
  const ruleWith = (mistake: Mistake): string | undefined => {
    const rule = view !== "yaml" && hasControl(mistake) && file?.rules[mistake.path[1] as number];
    return rule ? nameOf(rule) : undefined;
  };
  function goTo(mistake: Mistake): void {
    const rule = ruleWith(mistake);
    setWantedLine(rule === undefined ? { line: mistake.line } : undefined);
    navigate(links.editRules(rule === undefined ? { view: "yaml" } : { rule }), { replace: view === "yaml" });
  }

  function work(): ReactNode {
    if (view === "yaml" || !file) {
      return (
        <section className="card stack">
          <h2>{words.source}</h2>
          {view !== "yaml" && <Notice tone="plain">{words.form.notYaml}</Notice>}
          <Suspense fallback={<div className="editor placeholder" />}>
            <Editor
              label={words.source}
              source={source}
              mistakes={check.isCurrent ? check.mistakes : undefined}
              goTo={wantedLine}
              onChange={(text) => {
                // Or the forms would come back in the middle of a word.
                if (view !== "yaml") navigate(links.editRules({ view: "yaml" }), { replace: true });
                write(text, "typed");
              }}
            />
          </Suspense>
        </section>
      );
    }
    if (view === "new") return <Recipes usedNames={[...(totals?.keys() ?? [])]} onChange={change} />;
    if (openRule === undefined)
      return (
        <RuleList
          {...{ file, check, totals, called, cameFrom }}
          inForce={{ ...inForce, written }}
          onChange={change}
        />
      );
    return (
      <RuleForm
        key={place}
        {...{ file, place, check, called }}
        onChange={change}
        onClose={(isRemoved) => {
          setCameFrom(isRemoved ? undefined : openRule);
          if (isRemoved) addLink.current?.focus();
          navigate(links.editRules());
        }}
      />
    );
  }

  const clash = (
    <Clash
      {...{ edit, draft, inForce, called }}
      onMerged={(merged) => {
        set(merged.source === untouched.source ? undefined : merged);
        addLink.current?.focus();
      }}
    />
  );
  const openMeaning = check.draft?.rules.find(({ name }) => name === openRule);
  return (
    <>
      {applied !== undefined && !isEdited && <Applied version={applied} inForce={inForce.version} />}
      {isBehind && (isFollowed ? <Loaded query={following}>{() => !landedAs && clash}</Loaded> : clash)}
      <div className="toolbar draft-bar">
        <Tabs
          label={words.form.views}
          tabs={[
            { to: links.editRules(), label: words.form.forms, current: view !== "yaml" },
            { to: links.editRules({ view: "yaml" }), label: "YAML", current: view === "yaml" },
          ]}
        />
        <span className="quiet">{isEdited ? words.draftOf(basedOn) : words.noDraft}</span>
        <div className="buttons">
          <button type="button" aria-disabled={!undo} onClick={undo}>
            {words.form.undo}
          </button>
          <Link ref={addLink} className="button primary" to={links.editRules({ view: "new" })}>
            {words.form.add}
          </Link>
        </div>
      </div>
      <div className="columns workbench">
        {work()}
        <div className={openRule === undefined ? "stack" : "stack beside-form"}>
          {openRule === undefined ? (
            <section className="card stack verdict" aria-live="polite" aria-busy={!check.isCurrent}>
              <Verdict {...{ check, inForce, isEdited, called, ruleWith, goTo }} />
              <div className="buttons">
                {isBehind && <span className="quiet">{words.clash.mergeFirst}</span>}
                <button type="button" disabled={!isEdited} onClick={() => setAsking("discard")}>
                  {words.discard}
                </button>
                <button
                  type="button"
                  className="primary"
                  disabled={!isEdited || isBehind || !draft}
                  onClick={() => {
                    check.again();
                    setAsking("apply");
                  }}
                >
                  {words.apply}
                </button>
              </div>
            </section>
          ) : (
            <Warnings warnings={check.warnings.filter(({ rule }) => rule === openRule)} called={called} />
          )}
          <Sample key={place} {...{ source, check, inForce, called }} rule={openMeaning} />
        </div>
      </div>
      <Cost {...{ source, inForce, called }} draft={check.draft} isValid={draft !== undefined} />
      {asking === "apply" && draft && isEdited && (
        <ApplyDialog
          {...{ edit, draft, inForce, called, onApplied }}
          warnings={check.warnings}
          onClose={() => setAsking(undefined)}
        />
      )}
      {asking === "discard" && (
        <Confirm
          title={words.askDiscard}
          confirm={words.discard}
          tone="danger"
          onConfirm={() => {
            set(undefined);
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
