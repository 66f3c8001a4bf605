import { type ComponentProps, type ReactNode, useId, useState } from "react";
import type { Account } from "../../api-types";
import { useCaller } from "../../caller";
import { useWords } from "../../words";
import { ErrorNotice } from "../loaded";
import { Notice } from "../notice";
import { LONGEST_NOTE } from "./posting";
import { useAdjustment } from "./use-adjustment";

/** The limit of any event. */
const MOST_POINTS = 1_000_000_000;

export function Adjustment({ userId, account }: { userId: string; account: Account | undefined }): ReactNode {
  const words = useWords().adjust;
  const { name, adjustLimit } = useCaller();
  const { kept, sent, state, error, send, startAnother } = useAdjustment(userId);
  const id = useId();
  const [isOpen, setOpen] = useState(kept !== undefined);
  const [sign, setSign] = useState(Math.sign(kept?.point ?? 1));
  const [typed, setTyped] = useState(kept ? String(Math.abs(kept.point)) : "");
  const [note, setNote] = useState(kept?.note ?? "");
  const [isMeant, setMeant] = useState(false);
  const [isChecked, setChecked] = useState(false);

  const limit = adjustLimit ?? MOST_POINTS;
  const points = pointsIn(typed);
  // An order that has not arrived looks just like a user who has no entries.
  const isStranger = account?.entries === 0 && !sent;
  const faults = {
    stranger: isStranger && !isMeant && words.notMeant,
    points: points === undefined ? words.notPoints : points > limit && words.aboveLimit(limit),
    note: note.trim() === "" && words.noReason,
  };
  const fault = (field: keyof typeof faults): ReactNode =>
    isChecked &&
    faults[field] && (
      <p id={`${id}-${field}-fault`} className="fault bad" role="alert">
        {faults[field]}
      </p>
    );
  const described = (field: keyof typeof faults): object => ({
    id: `${id}-${field}`,
    "aria-invalid": isChecked && !!faults[field],
    "aria-describedby": `${id}-${field}-fault`,
  });

  function close(): void {
    startAnother();
    setOpen(false);
    setSign(1);
    setTyped("");
    setNote("");
    setMeant(false);
    setChecked(false);
  }

  if (!isOpen) {
    if (account?.status === "closed") return null;
    return (
      <button type="button" disabled={!account} onClick={() => setOpen(true)}>
        {words.title}
      </button>
    );
  }
  return (
    <form
      className="card stack adjustment"
      aria-labelledby={id}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        setChecked(true);
        if (points && !Object.values(faults).some(Boolean)) send(sign * points, note.trim());
      }}
    >
      <h2 id={id}>{words.title}</h2>
      <fieldset className="stack" disabled={state !== "editing"}>
        <div className="choice">
          {[1, -1].map((one) => (
            <label key={one}>
              <input type="radio" name="sign" checked={sign === one} onChange={() => setSign(one)} />
              {one > 0 ? words.add : words.take}
            </label>
          ))}
        </div>
        <div className="field">
          <label htmlFor={`${id}-points`}>{words.points}</label>
          <input
            {...described("points")}
            required
            inputMode="numeric"
            autoComplete="off"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
          {fault("points")}
          {state === "editing" && points && !faults.points && account && (
            <p className="quiet">{words.effect(account.balance, account.balance + sign * points)}</p>
          )}
        </div>
        <div className="field">
          <label htmlFor={`${id}-note`}>{words.reason}</label>
          <input
            {...described("note")}
            required
            maxLength={LONGEST_NOTE}
            value={note}
            onChange={({ target }) => setNote(target.value)}
          />
          {fault("note")}
          <p className="quiet">{words.recorded(name)}</p>
        </div>
        {isStranger && (
          <div className="field">
            <label className="tick">
              <input
                {...described("stranger")}
                type="checkbox"
                checked={isMeant}
                onChange={({ target }) => setMeant(target.checked)}
              />
              {words.meant}
            </label>
            {fault("stranger")}
          </div>
        )}
      </fieldset>
      <div className="buttons">
        <button type="button" disabled={state === "sending"} onClick={close}>
          {words.leave[state]}
        </button>
        <button type="submit" className="primary" disabled={state === "sending" || state === "applied"}>
          {words.submit[state]}
        </button>
      </div>
      {state === "applied" && sent && <Notice tone="good">{words.applied(sent.point)}</Notice>}
      {state === "unknown" && (
        <Notice tone="warn" title={words.unknown}>
          {words.unknownHint}
        </Notice>
      )}
      {error && (state === "editing" || error.code === "signed_off") && <Refusal error={error} />}
    </form>
  );
}

function Refusal({ error }: ComponentProps<typeof ErrorNotice>): ReactNode {
  const words = useWords().adjust;
  if (error.cause?.kind !== "daily_limit") return <ErrorNotice error={error} />;
  return (
    <Notice tone="bad" title={words.overDailyLimit}>
      {words.leftToday(Number(error.cause.left), Number(error.cause.limit))}
    </Notice>
  );
}

/** `1,000` and a Chinese keyboard's full-width digits are numbers too. */
function pointsIn(typed: string): number | undefined {
  const text = typed.normalize("NFKC").trim();
  return (/^(\d+|\d{1,3}(,\d{3})+)$/.test(text) && Number(text.replaceAll(",", ""))) || undefined;
}
