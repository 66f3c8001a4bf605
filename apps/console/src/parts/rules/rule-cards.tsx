import { describeRule, nameOfPayMethod } from "@points-ledger/words";
import type { ReactNode } from "react";
import type { Rules } from "../../api-types";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { Empty } from "../page";
import { Given } from "./given";
import { RuleCard } from "./rule-card";
import { type Standing, standingOf } from "./standing";
import { useTitles } from "./titles";

const ORDER: Standing[] = ["live", "upcoming", "spent", "ended"];

/** A version, in words. `totals` is given only for the one in force: no rule of another is live. */
export function RuleCards({ file, totals }: { file: Rules; totals?: Map<string, number> }): ReactNode {
  const words = useWords().rules;
  const formats = useFormats();
  const called = useTitles(file);
  const today = formats.today();
  const cards = file.rules.map((rule) => ({
    rule,
    standing: totals && standingOf(rule, file.rules, totals, today),
  }));
  cards.sort((a, b) => ORDER.indexOf(a.standing ?? "live") - ORDER.indexOf(b.standing ?? "live"));
  return (
    <>
      {cards.length === 0 && <Empty icon="plain" title={words.none} />}
      {cards.length > 0 && (
        <p className="quiet">
          {words.addUp}
          {totals && words.given.net}
        </p>
      )}
      <div className="rules">
        {cards.map(({ rule, standing }) => (
          <RuleCard key={rule.name} name={rule.name} title={called(rule.name)} standing={standing}>
            <p className="rule-sentence">{describeRule(rule, formats, called)}</p>
            {totals && <Given name={rule.name} budget={rule.budget} totals={totals} />}
          </RuleCard>
        ))}
      </div>
      <section className="card stack">
        <h2>{words.payMethods}</h2>
        <ul className="rule-names">
          {file.payMethods.map((method) => (
            <li key={method}>
              {nameOfPayMethod(method, formats)} <code className="chip">{method}</code>
            </li>
          ))}
        </ul>
        {file.actions && (
          <>
            <h2>{words.actions}</h2>
            <ul className="rule-names">
              {file.actions.map((action) => (
                <li key={action}>
                  <code className="chip">{action}</code>
                </li>
              ))}
            </ul>
          </>
        )}
      </section>
      <details className="card">
        <summary>{words.source}</summary>
        <pre>{file.source}</pre>
      </details>
    </>
  );
}
