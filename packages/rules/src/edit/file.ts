import { isSeq } from "yaml";
import { documentOf, withoutAliases } from "./documents.js";
import { join, keepingHeadings, sectionOf, split, withLists, withRule } from "./sections.js";
import { type FileValues, isMapping, isSame, listAt, valueAt } from "./values.js";

/** Undefined unless it is YAML with a list of rules. Any other mistake can be shown, and mended, in a form. */
export function valuesOf(source: string): FileValues | undefined {
  const document = documentOf(source);
  if (document.errors.length > 0) return undefined;
  try {
    // Through JSON, which refuses an alias that stands inside its own anchor.
    const file = JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MOST_ALIAS_USES })));
    const rules = valueAt(file, "rules") || [];
    if (!isMapping(file) || !Array.isArray(rules) || !rules.every(isMapping)) return undefined;
    if (rules.length > 0 && !isSeq(document.get("rules"))) return undefined;
    return { payMethods: listAt(file, "payMethods"), actions: listAt(file, "actions"), rules };
  } catch {
    return undefined;
  }
}

/** A long file may name one list of stations hundreds of times. Aliases of aliases multiply, and soon pass this. */
export const MOST_ALIAS_USES = 10_000;

/**
 * The source with its values changed. `change` either takes rules out, or changes some in place and adds others at the end.
 * It returns the very objects for the rules that it leaves alone.
 */
export function editFile(source: string, change: (file: FileValues) => FileValues): string {
  const was = valuesOf(source) as FileValues;
  const is = change(was);
  return writtenAs(is, [source], ([text = ""]) => {
    const removed =
      is.rules.length < was.rules.length ? was.rules.map((rule) => !is.rules.includes(rule)) : [];
    const sections = keepingHeadings(split(text), removed);
    const isSpaced = sections.rules.length === 1 || sections.rules.at(-1)?.lead.startsWith("\n");
    const rules = is.rules.map((rule, place) => {
      const [untouched, section] = [sections.rules[was.rules.indexOf(rule)], sections.rules[place]];
      if (untouched) return untouched;
      return section
        ? withRule(section, was.rules[place] ?? {}, rule)
        : sectionOf(rule, isSpaced ? "\n" : "");
    });
    return join(withLists({ ...sections, rules }, was, is));
  });
}

/** Aliases stay, unless a change would reach other rules through them. */
export function writtenAs(
  wanted: FileValues,
  sources: string[],
  write: (sources: string[]) => string,
): string {
  const written = write(sources);
  return isSame(valuesOf(written), wanted) ? written : write(sources.map(withoutAliases));
}
