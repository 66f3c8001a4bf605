import type { ReactNode } from "react";
import type { RulesVersion } from "../../api-types";
import { useMay } from "../../caller";
import { useFormats } from "../../formats";
import { links } from "../../links";
import { useWords } from "../../words";
import { Page } from "../page";
import { Tabs } from "../tabs";

const ADDRESSES = { inForce: links.rules, edit: links.editRules(), versions: links.rulesVersions() };
type Tab = keyof typeof ADDRESSES;

export function RulesFrame({
  tab,
  lead,
  children,
}: {
  tab: Tab;
  lead?: string;
  children: ReactNode;
}): ReactNode {
  const words = useWords().rules;
  const shown: Tab[] = useMay().changeRules ? ["inForce", "edit", "versions"] : ["inForce", "versions"];
  const tabs = shown.map((name) => ({ to: ADDRESSES[name], label: words.tabs[name], current: name === tab }));
  return (
    <Page title={words.title} lead={lead} aside={<Tabs label={words.title} tabs={tabs} />}>
      {children}
    </Page>
  );
}

/** Who applied a version, and when. */
export function useVersionLine(): (version: RulesVersion) => string {
  const words = useWords().rules;
  const formats = useFormats();
  return ({ version, author, createTime }) =>
    createTime ? words.version(version, author ?? "", formats.time(createTime)) : words.defaults;
}
