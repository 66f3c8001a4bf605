import { type ReactNode, Suspense } from "react";
import { api } from "../api";
import { useMay } from "../caller";
import { later } from "../parts/later";
import { Loaded } from "../parts/loaded";
import { Empty } from "../parts/page";
import { RulesFrame, useVersionLine } from "../parts/rules/rules-frame";
import { useWords } from "../words";

/** It brings a YAML library, which no other page needs. */
const Workbench = later(() => import("../parts/rules/workbench"));

export function RulesEditPage(): ReactNode {
  const words = useWords().rules;
  const query = api.useQuery("get", "/v1/rules");
  const lineOf = useVersionLine();
  return (
    <RulesFrame tab="edit" lead={query.data && lineOf(query.data)}>
      {useMay().changeRules ? (
        <Suspense fallback={<div className="placeholder" />}>
          <Loaded query={query}>{(inForce) => <Workbench inForce={inForce} />}</Loaded>
        </Suspense>
      ) : (
        <Empty icon="plain" title={words.mayNot}>
          {words.mayNotHint}
        </Empty>
      )}
    </RulesFrame>
  );
}
