import { type ReactNode, useEffect, useRef } from "react";

interface Props {
  label: string;
  /** The day in force, which Back or another search may change. */
  day: string | undefined;
  onChange(day: string): void;
}

/** Not a controlled input: while a year is being typed it reports 2, 20 and 202, and those must be left in it. */
export function DayField({ label, day = "", onChange }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  function showDay(): void {
    if (input.current && input.current.value !== day) input.current.value = day;
  }
  useEffect(showDay, [day]);
  return (
    <label>
      {label}
      <input
        ref={input}
        type="date"
        min="1970-01-01"
        max="9999-12-31"
        onChange={({ target }) => target.validity.valid && onChange(target.value)}
        onBlur={showDay}
      />
    </label>
  );
}
