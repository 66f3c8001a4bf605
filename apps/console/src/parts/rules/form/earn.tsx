import {
  basesOf,
  fitsType,
  isMultiple,
  type Mapping,
  nameOf,
  possibleBases,
  textAt,
  typeOf,
  usualBases,
  valueAt,
  withBases,
  withType,
} from "@points-ledger/rules/edit";
import { totalOfTimes } from "@points-ledger/words";
import type { ReactNode } from "react";
import { useWords } from "../../../words";
import { Choice, Text, tidyNumber } from "./controls";
import type { Form } from "./form";
import { Names } from "./names";

const RATES = ["perAmount", "perKwh"] as const;
const NUMBER = { inputMode: "decimal", tidy: tidyNumber, isRequired: true } as const;

/** The file counts only the extra points. A total below 1 becomes 0 extra, which the check refuses. */
function timesOfTotal(total: string): string {
  return /^0+(\.|$)/.test(total)
    ? "0"
    : total.replace(/^\d{1,12}(?=$|\.)/, (whole) => String(Number(whole) - 1));
}

/** For which events a rule gives, and how much. */
export function Earn({ form }: { form: Form }): ReactNode {
  const words = useWords().rules.form;
  const { file, place, rule, called } = form;
  const type = typeOf(rule);
  const rate = RATES.find((key) => valueAt(rule, "earn", key) !== undefined);
  const kind = isMultiple(rule) ? "times" : (rate ?? "points");
  const bases = possibleBases(file, place, type).map(nameOf);
  const kinds = (["points", ...RATES, "times"] as const).filter(
    (other) => other === kind || (other === "times" ? bases.length > 0 : fitsType(other, type)),
  );

  function withKind(kind: string): Mapping {
    if (kind === "times")
      return withBases({ ...rule, earn: { times: "1" } }, usualBases(file, place, type).map(nameOf), file);
    const points = textAt(rule, "earn", "points") || "1";
    return { ...rule, earn: kind === "points" ? { points } : { points, [kind]: "1" } };
  }

  const times = form.text("earn", "times");
  return (
    <div className="controls">
      <Choice
        {...form.about("on")}
        choices={words.events}
        value={type}
        onChange={(type) => form.replace(withType(rule, type))}
      />
      <Choice
        label={words.labels.earn}
        choices={Object.fromEntries(kinds.map((kind) => [kind, words.kinds[kind]]))}
        value={kind}
        onChange={(kind) => form.replace(withKind(kind))}
      />
      {kind === "times" ? (
        <>
          <Text
            {...times}
            {...NUMBER}
            hint={words.timesHint}
            value={totalOfTimes(times.value)}
            onChange={(total) => times.onChange(timesOfTotal(total))}
          />
          <Names
            {...form.about("earn", "of")}
            isClosed
            known={bases}
            called={called}
            value={basesOf(rule)}
            onChange={(names) => form.replace(withBases(rule, names, file))}
          />
        </>
      ) : (
        <>
          <Text {...form.text("earn", "points")} {...NUMBER} />
          {rate && <Text {...form.text("earn", rate)} {...NUMBER} />}
        </>
      )}
    </div>
  );
}
