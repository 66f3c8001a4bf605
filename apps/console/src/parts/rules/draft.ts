// The file that is being edited. It is kept in the browser, so that a reload, a sign-out or a closed tab loses nothing.
import { useEffect, useState } from "react";
import { useCaller } from "../../caller";

export interface Edit {
  source: string;
  /** The version that was in force when it was begun, or last merged with. */
  basedOn: number;
}

/** For a browser that blocks storage, or has none left. */
const inMemory = new Map<string, Edit | undefined>();

function read(key: string): Edit | undefined {
  if (inMemory.has(key)) return inMemory.get(key);
  try {
    return JSON.parse(localStorage.getItem(key) ?? "");
  } catch {
    return undefined;
  }
}

function write(key: string, edit: Edit | undefined): void {
  try {
    if (edit) localStorage.setItem(key, JSON.stringify(edit));
    else localStorage.removeItem(key);
    inMemory.delete(key);
  } catch {
    inMemory.set(key, edit);
  }
}

/** One for each token and ledger. Its tabs share it, so that none overwrites what another has typed. */
export function useEdit(): [Edit | undefined, (edit: Edit | undefined) => void] {
  const key = `points.rules-draft ${location.pathname} ${useCaller().name}`;
  const [edit, setEdit] = useState(() => read(key));
  useEffect(() => {
    const follow = (event: StorageEvent): void => {
      if (event.key === key) setEdit(read(key));
    };
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, [key]);
  return [
    edit,
    (next) => {
      write(key, next);
      setEdit(next);
    },
  ];
}

/** As the editor holds it. */
export function withPlainBreaks(source: string): string {
  return source.replace(/\r\n?/g, "\n");
}
