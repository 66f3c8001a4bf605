import { type ComponentProps, type ReactNode, useId, useState } from "react";

export interface Labelled {
  label: string;
  hint?: string;
  fault?: string;
}

/** What ties a control to the `Notes` under it. */
export function describedBy(id: string, { hint, fault }: Labelled): { "aria-describedby"?: string } {
  return hint || fault ? { "aria-describedby": `${id}-notes` } : {};
}

export function Notes({ id, hint, fault }: { id: string } & Omit<Labelled, "label">): ReactNode {
  return (
    (hint || fault) && (
      <p id={`${id}-notes`} className={fault ? "fault" : "quiet"}>
        {fault ?? hint}
      </p>
    )
  );
}

/** Full-width digits, a Chinese full stop for the point, and commas between thousands are all how people write numbers. */
export function tidyNumber(typed: string): string {
  const text = typed.normalize("NFKC").replaceAll("。", ".").replace(/\s/g, "");
  return (/^\d{1,3}(,\d{3})+(\.|$)/.test(text) ? text.replaceAll(",", "") : text)
    .replace(/\.$/, "")
    .replace(/^\./, "0.");
}

/** Stands in the draft for a date or a time that is none, such as 31 April. The browser calls that empty, which would mean no limit. */
const UNREADABLE = "?";
/** A year that is typed as 27 is not 2027 to the browser. */
const RANGES: Partial<Record<string, { min: string; max: string }>> = {
  date: { min: "1000-01-01", max: "9999-12-31" },
  "datetime-local": { min: "1000-01-01T00:00", max: "9999-12-31T23:59" },
};

interface TextProps
  extends Labelled,
    Pick<ComponentProps<"input">, "type" | "inputMode" | "placeholder" | "lang"> {
  value: string;
  tidy?(typed: string): string;
  suggestions?: string[];
  /** Emptied, it goes back to its last value. */
  isRequired?: boolean;
  /** Nothing is changed until the field is left. */
  isWhole?: boolean;
  onChange(value: string): void;
}

/**
 * It shows what is typed, and passes on what that means. A syllable that is still being composed means nothing yet. Nor does
 * a field that is empty for a moment: that would take its key out of the file, and the key's comment with it.
 */
export function Text({
  label,
  hint,
  fault,
  value,
  tidy,
  suggestions,
  isRequired,
  isWhole,
  onChange,
  ...input
}: TextProps): ReactNode {
  const id = useId();
  const [typed, setTyped] = useState<string>();
  const meaningOf = (text: string): string => (tidy ? tidy(text) : text.trim());
  function follow(text: string): void {
    if (!isWhole && meaningOf(text) !== "") onChange(meaningOf(text));
  }
  const isUnreadable = input.type !== undefined && value === UNREADABLE;
  function leave(field: HTMLInputElement): void {
    const isTouched = typed !== undefined || isUnreadable;
    const meaning = !field.validity.valid ? UNREADABLE : isTouched ? meaningOf(field.value) : value;
    if (meaning !== value && (meaning !== "" || !isRequired)) onChange(meaning);
    setTyped(undefined);
  }
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input
        {...input}
        {...describedBy(id, { label, hint, fault })}
        id={id}
        list={suggestions && `${id}-list`}
        {...RANGES[input.type ?? ""]}
        aria-invalid={fault !== undefined}
        autoComplete="off"
        autoCapitalize="off"
        value={typed ?? (isUnreadable ? "" : value)}
        onChange={({ target, nativeEvent }) => {
          setTyped(target.value);
          if (!(nativeEvent as InputEvent).isComposing) follow(target.value);
        }}
        onCompositionEnd={({ currentTarget }) => follow(currentTarget.value)}
        onKeyDown={(event) => isEnter(event.nativeEvent) && leave(event.currentTarget)}
        onBlur={({ currentTarget }) => leave(currentTarget)}
      />
      {suggestions && <Suggestions id={`${id}-list`} names={suggestions} />}
      <Notes id={id} hint={hint} fault={fault} />
    </div>
  );
}

/** Not the Enter that an input method takes to end its syllable. Safari sends that one just after, with the key code 229. */
export function isEnter({ key, isComposing, keyCode }: KeyboardEvent): boolean {
  return key === "Enter" && !isComposing && keyCode !== 229;
}

export function Suggestions({ id, names }: { id: string; names: string[] }): ReactNode {
  return (
    <datalist id={id}>
      {names.map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

interface ChoiceProps extends Labelled {
  /** Their words, by value. A value that is not among them is shown as it is. */
  choices: Record<string, string>;
  value: string;
  onChange(value: string): void;
}

export function Choice({ choices, value, onChange, ...labelled }: ChoiceProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{labelled.label}</label>
      <select
        {...describedBy(id, labelled)}
        id={id}
        aria-invalid={labelled.fault !== undefined}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      >
        {!Object.hasOwn(choices, value) && <option value={value}>{value}</option>}
        {Object.entries(choices).map(([choice, words]) => (
          <option key={choice} value={choice}>
            {words}
          </option>
        ))}
      </select>
      <Notes id={id} {...labelled} />
    </div>
  );
}
