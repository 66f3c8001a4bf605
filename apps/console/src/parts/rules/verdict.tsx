import { describeMistake } from "@points-ledger/words";
import type { ReactNode } from "react";
import type { Mistake, Rules } from "../../api-types";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { ErrorNotice } from "../loaded";
import { Changes } from "./changes";
import type { Check } from "./check";
import { useFormWords } from "./form/mistakes";
import { Warnings } from "./remarks";
import type { Called } from "./titles";

interface Props {
  check: Check;
  inForce: Rules;
  isEdited: boolean;
  called: Called;
  /** The rule in whose form a mistake can be mended, while forms are shown. */
  ruleWith(mistake: Mistake): string | undefined;
  goTo(mistake: Mistake): void;
}

/** The draft's mistakes, or else what it changes. */
export function Verdict({ check, inForce, isEdited, called, ruleWith, goTo }: Props): ReactNode {
  const words = useWords().rules;
  const formats = useFormats();
  const inFormWords = useFormWords();
  const { mistakes, warnings, draft, error } = check;
  if (error) return <ErrorNotice error={error} />;
  return (
    <>
      <h2>{isEdited && mistakes.length > 0 ? words.mistakes(mistakes.length) : words.whatChanges}</h2>
      {!isEdited && <p className="quiet">{words.editHint}</p>}
      {isEdited && <Warnings warnings={warnings} called={called} />}
      {isEdited && draft && <Changes before={inForce} after={draft} />}
      {isEdited && mistakes.length > 0 && (
        <ul className="mistakes">
          {mistakes.map((mistake) => {
            const rule = ruleWith(mistake);
            return (
              <li key={`${mistake.line} ${mistake.message}`}>
                <button type="button" onClick={() => goTo(mistake)}>
                  <b>{rule === undefined ? words.line(mistake.line) : called(rule)}</b>{" "}
                  {rule === undefined ? describeMistake(mistake, formats) : inFormWords(mistake)}
                </button>
              </li>
            );
          })}
        </ul>
      )}
    </>
  );
}
