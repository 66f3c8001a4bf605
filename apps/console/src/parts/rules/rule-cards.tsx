import { describeEarn, nameOfPayMethod, nameOfType, provisionsOf } from "@points-ledger/words";
import type { ReactNode } from "react";
import type { Budget, Rule, Rules } from "../../api-types";
import { useFormats } from "../../formats";
import { useWords } from "../../words";
import { Facts } from "../facts";
import { Empty } from "../page";
import { type Standing, standingOf } from "./standing";

const TONES = { live: "good", upcoming: "busy", ended: "plain", spent: "plain" };
const ORDER: Standing[] = ["live", "upcoming", "spent", "ended"];

/** A version, in words. `budgets` is given only for the one in force: no rule of another is live. */
export function RuleCards({ file, budgets }: { file: Rules; budgets?: Budget[] }): ReactNode {
  const words = useWords().rules;
  const formats = useFormats();
  const today = formats.today();
  const cards = file.rules.map((rule) => ({
    rule,
    standing: budgets && standingOf(rule, file.rules, budgets, today),
    budget: budgets?.find((budget) => budget.rule === rule.name),
  }));
  cards.sort((a, b) => ORDER.indexOf(a.standing ?? "live") - ORDER.indexOf(b.standing ?? "live"));
  return (
    <>
      {cards.length === 0 && <Empty icon="plain" title={words.none} />}
      {cards.length > 0 && <p className="quiet">{words.addUp}</p>}
      <div className="rules">
        {cards.map((card) => (
          <RuleCard key={card.rule.name} {...card} />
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

function RuleCard({
  rule,
  standing,
  budget,
}: {
  rule: Rule;
  standing?: Standing;
  budget?: Budget;
}): ReactNode {
  const words = useWords().rules;
  const formats = useFormats();
  const { title, ...provisions } = rule;
  const isOver = standing === "ended" || standing === "spent";
  return (
    <section className={isOver ? "card rule over" : "card rule"}>
      <header>
        <h2>
          {title?.[formats.language] ?? rule.name} {title && <code className="chip">{rule.name}</code>}
        </h2>
        {standing && <span className={`badge ${TONES[standing]}`}>{words.standing[standing]}</span>}
      </header>
      <p className="earns">{describeEarn(rule.earn, formats)}</p>
      <Facts
        layout="rows"
        facts={[
          [words.event, nameOfType(rule.on, formats)],
          ...provisionsOf(provisions, formats).map(({ label, clauses }): [string, ReactNode] => [
            label,
            <Clauses key={label} clauses={clauses} />,
          ]),
          [words.given, budget && <BudgetMeter {...budget} />],
        ]}
      />
    </section>
  );
}

/** They hold only together, also under Unless, where a bare list reads as "or". */
function Clauses({ clauses }: { clauses: string[] }): ReactNode {
  const words = useWords().rules;
  return (
    <ul className="clauses">
      {clauses.length > 1 && <li className="quiet">{words.together(clauses.length)}</li>}
      {clauses.map((clause, place) => (
        <li key={clause}>
          {place > 0 && <b>{words.and} </b>}
          {clause}
        </li>
      ))}
    </ul>
  );
}

function BudgetMeter({ given, budget }: Budget): ReactNode {
  const words = useWords().rules;
  return (
    <div className="budget">
      {words.givenOf(given, Math.max(budget - given, 0))}
      <progress value={given} max={budget} aria-label={words.given} />
    </div>
  );
}
