import type { Rule } from "../../api-types";
import { useFormats } from "../../formats";

export type Called = (name: string) => string;

/** What the reader knows a rule as: its title in the first of these files that has the rule, or else its name. */
export function useTitles(...files: ({ rules: Pick<Rule, "name" | "title">[] } | undefined)[]): Called {
  const { language } = useFormats();
  const rules = files.flatMap((file) => file?.rules ?? []);
  return (name) => rules.find((rule) => rule.name === name)?.title?.[language] ?? name;
}
