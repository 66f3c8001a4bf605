// Brings together two files that were made from one. Each rule is taken whole, from the side that changed it.
import { tokensOf } from "../slips.js";
import { freeName, nameOf, withRuleAt } from "./changes.js";
import { editFile, valuesOf, writtenAs } from "./file.js";
import { join, type Section, type Sections, split, withLists } from "./sections.js";
import { type FileValues, isSame, type Mapping, textAt } from "./values.js";

export type Side = "mine" | "theirs";
/** `both` is for two new rules that happen to have one name. Mine is then given another. */
export type Choice = Side | "both";
export type Sources = Record<"base" | Side, string>;

/** A rule that both sides changed, each in their own way. A side that removed it has nothing. */
export type Clash = { name: string; isNew: boolean } & Partial<Record<Side, { name: string; text: string }>>;

interface Held {
  place: number;
  rule: Mapping;
  text: string;
}

/** Both must pass `valuesOf`. Until each clash has a choice, under its name, `source` has theirs. */
export function merge(
  sources: Sources,
  choices: ReadonlyMap<string, Choice> = new Map(),
): { source: string; clashes: Clash[] } {
  const read = (source: string): FileValues => valuesOf(source) as FileValues;
  const files = { base: read(sources.base), mine: read(sources.mine), theirs: read(sources.theirs) };
  const base = byName(sources.base, files.base, new Map());
  const held = {
    mine: byName(sources.mine, files.mine, base),
    theirs: byName(sources.theirs, files.theirs, base),
  };

  const clashes: Clash[] = [];
  const taken = inOrder([...base.keys()], [...held.mine.keys()], [...held.theirs.keys()]).flatMap((name) => {
    const [was, mine, theirs] = [base.get(name), held.mine.get(name), held.theirs.get(name)];
    let side: Side = isAlike(was, theirs) ? "mine" : "theirs";
    if (side === "theirs" && !isAlike(was, mine) && !isAlike(mine, theirs)) {
      clashes.push({ name, isNew: !was, mine: mine && shown(mine), theirs: theirs && shown(theirs) });
      if (choices.get(name) === "mine") side = "mine";
    }
    const chosen = held[side].get(name);
    return chosen ? { side, ...chosen } : [];
  });

  const twin = clashes.find(({ name, isNew }) => isNew && choices.get(name) === "both");
  if (twin) {
    const { place, rule } = held.mine.get(twin.name) as Held;
    const name = freeName(
      nameOf(rule),
      Object.values(files).flatMap(({ rules }) => rules.map(nameOf)),
    );
    const mine = editFile(sources.mine, (file) => withRuleAt(file, place, { ...rule, name }));
    return { source: merge({ ...sources, mine }, choices).source, clashes };
  }

  const merged = (list: "payMethods" | "actions"): string[] =>
    [...new Set([...files.theirs[list], ...files.mine[list]])].filter(
      (name) =>
        !files.base[list].includes(name) ||
        (files.mine[list].includes(name) && files.theirs[list].includes(name)),
    );
  const wanted = {
    payMethods: merged("payMethods"),
    actions: merged("actions"),
    rules: taken.map(({ rule }) => rule),
  };
  const source = writtenAs(wanted, [sources.base, sources.mine, sources.theirs], (texts) => {
    const [old, mine, theirs] = texts.map(split) as [Sections, Sections, Sections];
    const rules = taken.map(({ side, place }) => ({ mine, theirs })[side].rules[place] as Section);
    if (isSame(commentsIn(old), commentsIn(theirs)) && !isSame(commentsIn(old), commentsIn(mine)))
      return join(withLists({ ...mine, rules }, files.mine, wanted));
    const seen = new Set([...commentsIn(old), ...commentsIn(theirs)]);
    const added = commentsIn(mine).flatMap((comment) => (seen.has(comment) ? [] : `${comment}\n`));
    return join(withLists({ ...theirs, head: added.join("") + theirs.head, rules }, files.theirs, wanted));
  });
  return { source, clashes };
}

const shown = ({ rule, text }: Held): Clash[Side] => ({ name: textAt(rule, "name"), text });
const isAlike = (a?: Held, b?: Held): boolean => a?.text === b?.text && isSame(a?.rule, b?.rule);

/** A rule that differs from one of `base` only in its name goes by the old name, or else both would be kept, and pay. */
function byName(source: string, { rules }: FileValues, base: Map<string, Held>): Map<string, Held> {
  const sections = split(source);
  const names = new Set(rules.map((rule) => textAt(rule, "name")));
  const found = new Map<string, Held>();
  for (const [place, rule] of rules.entries()) {
    const isRenamed = ([name, old]: [string, Held]): boolean =>
      !names.has(name) && !found.has(name) && isSame({ ...old.rule, name }, { ...rule, name });
    let name = textAt(rule, "name");
    if (!base.has(name)) name = [...base].find(isRenamed)?.[0] ?? name;
    // A name that is there twice is a mistake for the check to name. Neither rule may be lost before then.
    while (found.has(name)) name += " ";
    const text = join({ head: "", rules: sections.rules.slice(place, place + 1), tail: "", column: 0 });
    found.set(name, { place, rule, text: text.trim() });
  }
  return found;
}

/** The order of whichever side has moved rules, with the other's new rules before what followed them. */
function inOrder(base: string[], mine: string[], theirs: string[]): string[] {
  const haveMoved = !isSame(
    mine.filter((name) => base.includes(name)),
    base.filter((name) => mine.includes(name)),
  );
  const [order, others] = haveMoved ? [[...mine], theirs] : [[...theirs], mine];
  let next = order.length;
  for (const name of others.toReversed()) {
    if (order.includes(name)) next = order.indexOf(name);
    else order.splice(next, 0, name);
  }
  return order;
}

function commentsIn({ head, tail }: Sections): string[] {
  return [...tokensOf(head + tail)].flatMap(([token, , isPlain]) =>
    !isPlain && token.startsWith("#") ? token : [],
  );
}
