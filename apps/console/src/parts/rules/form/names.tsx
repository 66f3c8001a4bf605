import { type ReactNode, useId, useRef, useState } from "react";
import { useWords } from "../../../words";
import { describedBy, isEnter, type Labelled, Notes, Suggestions } from "./controls";

/** More than these are offered as the person types, and not each with a box of its own. */
const MOST_TICKS = 12;

interface Props extends Labelled {
  known: readonly string[];
  /** Nothing else can be typed. */
  isClosed?: boolean;
  called?(name: string): string;
  tidy?(typed: string): string;
  value: string[];
  onChange(value: string[]): void;
}

/** A list as people type or paste it. A space parts two names only if both are known, since a name may have one. */
export function namesIn(typed: string, known: readonly string[] = []): string[] {
  const plain = (text: string): string => text.normalize("NFKC").toLowerCase();
  const spellings = new Map([
    ...known.map((name) => [plain(name), name] as const),
    ...known.map((name) => [name, name] as const),
  ]);
  const knownAs = (name: string): string | undefined => spellings.get(name) ?? spellings.get(plain(name));
  const halfWidth = (name: string): string =>
    name.replace(/[０-９Ａ-Ｚａ-ｚ－＿]/g, (wide) => wide.normalize("NFKC"));
  return typed
    .replace(/\p{Cf}/gu, "")
    .split(/[,，、;；\n\r\t]/)
    .flatMap((part) => {
      const name = knownAs(part.trim()) ?? part.replace(/[[\]【】［］"“”]/g, " ").trim();
      const words = name.split(/\s+/);
      return (
        knownAs(name) ??
        (words.every(knownAs) ? words.flatMap((word) => knownAs(word) ?? []) : halfWidth(name))
      );
    })
    .filter(Boolean);
}

/** Several names, picked from those that are known, or typed. */
export function Names({
  known,
  isClosed,
  called = String,
  tidy = String,
  value,
  onChange,
  ...labelled
}: Props): ReactNode {
  const words = useWords().rules.form;
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  const offered = isClosed || known.length <= MOST_TICKS ? known : [];

  function add(text: string): void {
    // Somebody who types what a box says, such as 微信, means that box.
    const meant = new Map(known.map((name) => [called(name), name]));
    const names = namesIn(text, [...known, ...meant.keys()]).map((name) => tidy(meant.get(name) ?? name));
    if (names.length > 0) onChange([...new Set([...value, ...names])]);
    setTyped("");
  }
  function toggle(name: string): void {
    // Its box is about to go.
    if (!offered.includes(name)) input.current?.focus();
    onChange(value.includes(name) ? value.filter((other) => other !== name) : [...value, name]);
  }

  return (
    <fieldset className="field names" {...describedBy(id, labelled)}>
      <legend>{labelled.label}</legend>
      <div>
        {[...new Set([...offered, ...value])].map((name) => (
          <label key={name} className="tick">
            <input type="checkbox" checked={value.includes(name)} onChange={() => toggle(name)} />
            {called(name)}
          </label>
        ))}
        {!isClosed && (
          <input
            ref={input}
            list={`${id}-list`}
            aria-label={words.typeInto(labelled.label)}
            placeholder={words.typeHint}
            autoComplete="off"
            autoCapitalize="off"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            onKeyDown={(event) => isEnter(event.nativeEvent) && add(typed)}
            onBlur={() => add(typed)}
            onPaste={(event) => {
              // A field would turn the line breaks of a spreadsheet's column into spaces.
              const pasted = event.clipboardData.getData("text");
              if (!pasted.includes("\n")) return;
              event.preventDefault();
              add(`${typed}\n${pasted}`);
            }}
          />
        )}
      </div>
      {!isClosed && <Suggestions id={`${id}-list`} names={known.filter((name) => !offered.includes(name))} />}
      <Notes id={id} {...labelled} />
    </fieldset>
  );
}
