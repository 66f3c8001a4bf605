import type { ReactNode } from "react";
import { api } from "../api";
import { Loaded } from "../parts/loaded";
import { RuleCards } from "../parts/rules/rule-cards";
import { RulesFrame, useVersionLine } from "../parts/rules/rules-frame";

export function RulesPage(): ReactNode {
  const query = api.useQuery("get", "/v1/rules");
  const budgets = api.useQuery("get", "/v1/rules/budgets");
  const lineOf = useVersionLine();
  return (
    <RulesFrame tab="inForce" lead={query.data && lineOf(query.data)}>
      <Loaded query={query}>
        {(rules) => (
          // Without the budgets, a rule that has spent its own would be called live.
          <Loaded query={budgets} isQuiet={query.isError}>
            {({ budgets }) => <RuleCards file={rules} budgets={budgets} />}
          </Loaded>
        )}
      </Loaded>
    </RulesFrame>
  );
}
