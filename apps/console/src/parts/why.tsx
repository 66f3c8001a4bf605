import {
  describeLastFailure,
  type Explanation,
  inSentences,
  nameOfType,
  type Remark,
} from "@points-ledger/words";
import type { ReactNode } from "react";
import { type Formats, useFormats } from "../formats";
import { useWords } from "../words";
import { Evidence } from "./evidence";

/** Remarks that a line shows as labelled facts or as a link, and so leaves out of its sentences. */
const SHOWN_APART = new Set<Remark["kind"]>(["judged", "asked", "note", "needs_person"]);

/** Why a line of a timeline is as it is. `children` follow its sentences. */
export function Why({ explanation, children }: { explanation: Explanation; children: ReactNode }): ReactNode {
  const words = useWords().search;
  const formats = useFormats();
  const remarks = explanation.filter(({ kind }) => !SHOWN_APART.has(kind));
  // Where nothing was earned, the rules that did not apply are the answer.
  const hasEarned = remarks.some((remark) => remark.kind === "awarded" && remark.points > 0);
  const folded = remarks.filter(({ kind }) => hasEarned && kind === "rule_skipped");
  const sentences = (some: Explanation): string =>
    inSentences(
      some.map((remark) => forReader(remark, formats)),
      formats,
    );
  return (
    <>
      <p>
        {sentences(remarks.filter((remark) => !folded.includes(remark)))} {children}
      </p>
      <Evidence text={remarks.map((remark) => untranslatedIn(remark, formats)).find(Boolean)} />
      {folded.length > 0 && (
        <details className="evidence">
          <summary>{words.skipped(folded.length)}</summary>
          {sentences(folded)}
        </details>
      )}
    </>
  );
}

function forReader(remark: Remark, formats: Formats): Remark {
  if (remark.kind === "failed" && untranslatedIn(remark, formats)) return { ...remark, lastError: null };
  if (remark.kind !== "awarded" && remark.kind !== "rule_skipped") return remark;
  // The default rules have no titles, and are named after their events.
  const type = remark.rule.toUpperCase();
  const title =
    remark.ruleTitle?.[formats.language] ?? [nameOfType(type, formats)].find((name) => name !== type);
  // The Chinese sentences have quotes of their own.
  return title ? { ...remark, rule: formats.language === "en" ? `“${title}”` : title } : remark;
}

/** An error that exists only in English, for a reader of another language. */
function untranslatedIn(remark: Remark, formats: Formats): string | null {
  if (remark.kind !== "failed" || formats.language === "en") return null;
  return describeLastFailure(remark, formats) === remark.lastError ? remark.lastError : null;
}
