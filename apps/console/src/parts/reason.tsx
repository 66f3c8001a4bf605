import { describeLastFailure, describeReason, type LastFailure, nameOfReason } from "@points-ledger/words";
import type { ReactNode } from "react";
import type { Stake } from "../api-types";
import { type Formats, useFormats } from "../formats";
import { useWords } from "../words";
import { Facts } from "./facts";

/**
 * A row's error, as the reader can use it. Null if it is only in English and the reason says as much, as for a send that
 * failed. PostgreSQL's words, and those of another program, stay: nothing else tells what went wrong.
 */
export function readableError(row: LastFailure & { reason: string | null }, formats: Formats): string | null {
  const error = describeLastFailure(row, formats);
  const { reason } = row;
  const isOurs = reason !== null && reason !== "failed" && nameOfReason(reason, formats) !== reason;
  return isOurs && formats.language !== "en" && error === row.lastError ? null : error;
}

/** A reason in words, beside the name that alerts and the command use. */
export function Reason({ reason, cause }: { reason: string } & Pick<LastFailure, "cause">): ReactNode {
  const { title, meaning } = describeReason(reason, useFormats(), cause);
  return (
    <div className="reason">
      <h2>
        {title} <code className="chip">{reason}</code>
      </h2>
      <p className="quiet">{meaning}</p>
    </div>
  );
}

export function StakeFigures({ stake }: { stake: Stake }): ReactNode {
  const words = useWords().failures.stake;
  const formats = useFormats();
  const other = stake.points - stake.credits - stake.debits;
  return (
    <Facts
      layout="figures"
      facts={[
        [words.rows, formats.number(stake.rows)],
        [words.users, formats.number(stake.users)],
        [words.credits, stake.credits > 0 && formats.signed(stake.credits)],
        [words.debits, stake.debits > 0 && formats.signed(-stake.debits)],
        [words.otherPoints, other > 0 && formats.number(other)],
        [words.amount, stake.amount !== "0" && formats.amount(stake.amount)],
        [words.oldest, stake.oldest && formats.relative(stake.oldest)],
      ]}
    />
  );
}
