// A file cut into its rules and the text around them, so that a change to one rule leaves every other byte alone.
import { type Document, isNode, isSeq, YAMLMap, type YAMLSeq } from "yaml";
import { documentOf, patched, textOf } from "./documents.js";
import { type FileValues, LISTS, type Mapping } from "./values.js";

export interface Section {
  /** The comments and empty lines above the rule's dash. */
  lead: string;
  body: string;
}

export interface Sections {
  head: string;
  rules: Section[];
  tail: string;
  /** The column of the rules' dashes. */
  column: number;
}

const rulesOf = (document: Document): YAMLSeq => document.get("rules", true) as YAMLSeq;
const columnOf = (line: string): number => line.search(/\S/);
const isComment = (line: string): boolean => line.trimStart().startsWith("#");

export function split(source: string): Sections {
  const text = source.endsWith("\n") ? source : `${source}\n`;
  const document = documentOf(text);
  const list = rulesOf(document);
  const before = text.slice(0, list?.range?.[0]);
  if (!isSeq(list) || list.flow || before.slice(before.lastIndexOf("\n") + 1).trim())
    return splitAsBlock(document);

  const lines = text.split(/(?<=\n)/);
  let [line, lineEnd] = [0, (lines[0] as string).length];
  const lineAt = (offset: number): number => {
    while (lineEnd <= offset) lineEnd += (lines[++line] as string).length;
    return line;
  };
  const isDash = (place: number): boolean => /^ *-(\s|$)/.test(lines[place] as string);
  const spans = list.items.map((item) => {
    const [start = 0, end = 0] = (isNode(item) && item.range) || [];
    let dash = lineAt(start);
    while (!isDash(dash)) dash--;
    let last = lineAt(end - 1);
    while (last > dash && (isComment(lines[last] as string) || columnOf(lines[last] as string) < 0)) last--;
    // A comment that is indented as the rule's keys are belongs to the rule above it, and any other to the one below.
    const column = columnOf(lines[dash] as string);
    while (isComment(lines[last + 1] ?? "") && columnOf(lines[last + 1] as string) > column) last++;
    return { dash, end: last + 1 };
  });
  const firstDash = spans[0]?.dash ?? 0;
  let start = firstDash;
  while (isComment(lines[start - 1] ?? "")) start--;
  const between = (from: number, to?: number): string => lines.slice(from, to).join("");
  return {
    head: between(0, start),
    rules: spans.map(({ dash, end }, place) => ({
      lead: between(spans[place - 1]?.end ?? start, dash),
      body: between(dash, end),
    })),
    tail: between(spans.at(-1)?.end ?? start),
    column: columnOf(lines[firstDash] as string),
  };
}

/** `rules: []`, or a file that is written as JSON. A stand-in rule makes sure that there is a dash to find. */
function splitAsBlock(document: Document): Sections {
  if (!isSeq(rulesOf(document))) document.set("rules", document.createNode([]));
  (document.contents as YAMLMap).flow = false;
  const list = Object.assign(rulesOf(document), { flow: false });
  list.add(new YAMLMap());
  const sections = split(textOf(document));
  return { ...sections, rules: sections.rules.slice(0, -1) };
}

export function join({ head, rules, tail, column }: Sections): string {
  const texts = rules.map(({ lead, body }) => shifted(lead + body, column - columnOf(body)));
  if (rules.length > 0) return head + texts.join("") + tail;
  const document = documentOf(join({ head, rules: [STAND_IN], tail, column }));
  Object.assign(rulesOf(document), { items: [], flow: true });
  return textOf(document);
}

const STAND_IN: Section = { lead: "", body: "- {}\n" };

function shifted(text: string, columns: number): string {
  if (columns >= 0) return text.replace(/^(?=.)/gm, " ".repeat(columns));
  return text.replace(new RegExp(`^ {1,${-columns}}`, "gm"), "");
}

/** A comment that an empty line parts from a rule is not about that rule alone, so it moves on if the rule is to be removed. */
export function keepingHeadings(sections: Sections, isRemoved: boolean[]): Sections {
  let kept = "";
  const rules = sections.rules.map(({ lead, body }, place) => {
    const whole = kept + (kept ? lead.replace(/^\n/, "") : lead);
    kept = (isRemoved[place] && /^.*#[^\n]*\n *\n/s.exec(whole)?.[0]) || "";
    return { lead: whole, body };
  });
  return { ...sections, rules, tail: kept + sections.tail };
}

export function withRule({ lead, body }: Section, was: Mapping, is: Mapping): Section {
  const document = documentOf(shifted(body, -columnOf(body)));
  const { items } = document.contents as YAMLSeq;
  items[0] = patched(items[0], was, is);
  return { lead, body: shifted(textOf(document), columnOf(body)) };
}

export function sectionOf(rule: Mapping, lead: string): Section {
  return withRule({ lead, body: "- name: x\n" }, { name: "x" }, rule);
}

/** Gives the text around the rules the lists of `is`. */
export function withLists(sections: Sections, was: FileValues, is: FileValues): Sections {
  const changed = LISTS.filter((list) => was[list].join("\n") !== is[list].join("\n"));
  if (changed.length === 0) return sections;
  const document = documentOf(join({ ...sections, rules: [STAND_IN] }));
  const rest = Object.fromEntries((document.contents as YAMLMap).items.map(({ key }) => [String(key), ""]));
  const wanted: Mapping = { ...rest };
  for (const list of changed) {
    if (is[list].length > 0) wanted[list] = is[list];
    else delete wanted[list];
  }
  patched(document.contents, rest, wanted);
  return { ...split(textOf(document)), rules: sections.rules };
}
