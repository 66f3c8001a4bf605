import { defaultKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { drawSelection, EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { describeMistake } from "@points-ledger/words";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import type { Mistake } from "../../api-types";
import { useFormats } from "../../formats";

interface Props {
  label: string;
  source: string;
  /** Undefined while the text is being checked. The last marks then stay, and move with their lines. */
  mistakes: Mistake[] | undefined;
  onChange(source: string): void;
  /** Each new object takes the cursor to its line. */
  goTo: { line: number } | undefined;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.comment, color: "var(--quiet)", fontStyle: "italic" },
  { tag: tags.punctuation, color: "var(--quiet)" },
]);

const THEME = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { padding: "0.75rem 0" },
  ".cm-gutters": { border: "none", background: "var(--inset)", color: "var(--quiet)" },
  ".cm-cursor": { borderLeftColor: "var(--text)" },
  ".cm-selectionBackground": { background: "color-mix(in srgb, var(--accent) 22%, transparent) !important" },
  ".cm-tooltip": { border: "1px solid var(--edge)", background: "var(--card)" },
  // The library draws these two as data: images, which the content security policy does not allow.
  ".cm-lintRange-error": {
    backgroundImage: "none",
    textDecoration: "underline wavy var(--bad)",
    textDecorationSkipInk: "none",
    textUnderlineOffset: "0.2em",
  },
  ".cm-gutter-lint": { width: "1em" },
  ".cm-gutter-lint .cm-gutterElement": { padding: "0.5em 0.2em 0" },
  ".cm-lint-marker-error": {
    content: "normal",
    width: "0.6em",
    height: "0.6em",
    borderRadius: "50%",
    background: "var(--bad)",
  },
});

/** Typing over coloured text makes Chromium write a style attribute, which the content security policy blocks. */
const REPLACE_SELECTION = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** It keeps no history: undo.ts has the one for the whole draft. */
export default function Editor({ label, source, mistakes, onChange, goTo }: Props): ReactNode {
  const formats = useFormats();
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const changed = useEffectEvent((text: string) => text !== source && onChange(text));
  const initial = useEffectEvent(() => source);

  useEffect(() => {
    const element = host.current as HTMLDivElement;
    // In a shadow root the library's styles need no <style> element, which the content security policy would block.
    const root = element.shadowRoot ?? element.attachShadow({ mode: "open" });
    const view = new EditorView({
      root,
      parent: root,
      doc: initial(),
      extensions: [
        lineNumbers(),
        lintGutter(),
        drawSelection(),
        highlightSpecialChars(),
        keymap.of(defaultKeymap),
        yaml(),
        syntaxHighlighting(COLOURS),
        THEME,
        REPLACE_SELECTION,
        EditorView.lineWrapping,
        // It takes the focus anyway, but a checker sees a box that scrolls and has no stop for the Tab key.
        EditorView.contentAttributes.of({ tabindex: "0" }),
        EditorView.updateListener.of((update) => update.docChanged && changed(update.state.doc.toString())),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, []);

  useEffect(() => editor.current?.contentDOM.setAttribute("aria-label", label), [label]);

  // An undo, a merge or another tab has changed the text. The cursor goes to the end of what differs.
  useEffect(() => {
    const view = editor.current as EditorView;
    const text = view.state.doc.toString();
    if (text === source) return;
    let [from, same] = [0, 0];
    while (text[from] === source[from]) from++;
    while (from + same < Math.min(text.length, source.length) && text.at(-1 - same) === source.at(-1 - same))
      same++;
    const end = source.length - same;
    const changes = { from, to: text.length - same, insert: source.slice(from, end) };
    view.dispatch({ changes, selection: { anchor: end }, scrollIntoView: view.hasFocus });
  }, [source]);

  useEffect(() => {
    const view = editor.current as EditorView;
    const diagnostics = mistakes?.map((mistake) => {
      const message = describeMistake(mistake, formats);
      const { from, to, text } = lineOf(view, mistake.line);
      return { from: from + Math.max(text.search(/\S/), 0), to, severity: "error" as const, message };
    });
    if (diagnostics) view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [mistakes, formats]);

  useEffect(() => {
    if (!goTo) return;
    const view = editor.current as EditorView;
    view.dispatch({ selection: { anchor: lineOf(view, goTo.line).to }, scrollIntoView: true });
    view.focus();
  }, [goTo]);

  return <div className="editor" ref={host} />;
}

function lineOf({ state: { doc } }: EditorView, line: number): { from: number; to: number; text: string } {
  return doc.line(Math.min(line, doc.lines));
}
