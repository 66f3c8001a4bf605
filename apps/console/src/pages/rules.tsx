import type { ReactNode } from "react";
import { api } from "../api";
import { Loaded } from "../parts/loaded";
import { useTotals } from "../parts/rules/given";
import { RuleCards } from "../parts/rules/rule-cards";
import { RulesFrame, useVersionLine } from "../parts/rules/rules-frame";

export function RulesPage(): ReactNode {
  const query = api.useQuery("get", "/v1/rules");
  const totals = useTotals();
  const lineOf = useVersionLine();
  return (
    <RulesFrame tab="inForce" lead={query.data && lineOf(query.data)}>
      <Loaded query={query}>
        {(rules) => (
          // Without the totals, a rule that has spent its budget would be called live.
          <Loaded query={totals} isQuiet={query.isError}>
            {(totals) => <RuleCards file={rules} totals={totals} />}
          </Loaded>
        )}
      </Loaded>
    </RulesFrame>
  );
}
