import { useEffect, useState } from "react";

/** A pause in the typing. */
const SETTLES_AFTER_MS = 300;

/** The text, once it has stopped changing. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), SETTLES_AFTER_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
