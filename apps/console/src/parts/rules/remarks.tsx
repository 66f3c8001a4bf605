import { describeWarning } from "@points-ledger/words";
import type { ReactNode } from "react";
import type { Warning } from "../../api-types";
import { useFormats } from "../../formats";
import { Notice } from "../notice";
import type { Check } from "./check";
import { useFormWords } from "./form/mistakes";
import type { Called } from "./titles";

export function Warnings({ warnings, called }: { warnings: Warning[]; called: Called }): ReactNode {
  const formats = useFormats();
  return warnings.map((warning) => (
    <Notice key={JSON.stringify(warning)} tone="warn">
      {describeWarning(warning, formats, called(warning.rule))}
    </Notice>
  ));
}

interface Props {
  check: Check;
  place: number;
  name: string;
  called: Called;
}

/** What the check has to say of one rule. */
export function Remarks({ check, place, name, called }: Props): ReactNode {
  const describe = useFormWords();
  const mistakes = new Set(check.mistakes.filter(({ path }) => path[1] === place).map(describe));
  return (
    <>
      {[...mistakes].map((message) => (
        <p key={message} className="fault">
          {message}
        </p>
      ))}
      <Warnings warnings={check.warnings.filter(({ rule }) => rule === name)} called={called} />
    </>
  );
}
