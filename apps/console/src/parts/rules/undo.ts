// One history for the forms, the YAML and merges. A step holds the draft's version with its text, so that undoing a merge
// brings the clash back, and cannot leave a draft that claims to have a colleague's changes.
import { useEffect, useEffectEvent, useState } from "react";
import { type Edit, useEdit } from "./draft";

const MOST_STEPS = 100;
/** Keys that are typed closer together than this are undone together. */
const PAUSE_MS = 700;
/** The browser undoes what is typed in these itself. */
const OWN_UNDO = "dialog, input:not([type=checkbox], [type=radio])";

type Step = Edit | undefined;

export interface UndoableEdit {
  edit: Edit | undefined;
  set(edit: Edit | undefined, how?: "typed"): void;
  /** Undefined if there is nothing to undo. */
  undo: (() => void) | undefined;
  /** The draft has been applied, and leaves no history. */
  finish(): void;
}

const NO_HISTORY = { past: [] as Step[], future: [] as Step[], typedAt: 0 };

export function useUndoableEdit(): UndoableEdit {
  const [edit, setEdit] = useEdit();
  const [{ past, future, typedAt }, setHistory] = useState(NO_HISTORY);

  function undo(): void {
    if (past.length === 0) return;
    setHistory({ past: past.slice(0, -1), future: [...future, edit], typedAt: 0 });
    setEdit(past.at(-1));
  }
  function redo(): void {
    if (future.length === 0) return;
    setHistory({ past: [...past, edit], future: future.slice(0, -1), typedAt: 0 });
    setEdit(future.at(-1));
  }

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const key = event.key.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.isComposing) return;
    if ((key !== "z" && key !== "y") || (event.target as Element).closest(OWN_UNDO)) return;
    event.preventDefault();
    if (key === "y" || event.shiftKey) redo();
    else undo();
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return {
    edit,
    set(next, how) {
      const now = how === "typed" ? Date.now() : 0;
      const goesOn = how === "typed" && now - typedAt < PAUSE_MS;
      setHistory({ past: goesOn ? past : [...past, edit].slice(-MOST_STEPS), future: [], typedAt: now });
      setEdit(next);
    },
    undo: past.length > 0 ? undo : undefined,
    finish() {
      setHistory(NO_HISTORY);
      setEdit(undefined);
    },
  };
}
