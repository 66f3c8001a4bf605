import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import { contradictionsIn, type PlacedFault } from "./contradictions.js";
import { MOST_ALIAS_USES } from "./edit/file.js";
import { asMessage, type Fault, type Mistake } from "./faults.js";
import { rulesFile } from "./file-schema.js";
import { pitfallsIn } from "./pitfalls.js";
import type { Rule, Rules, WrittenRule, WrittenRules } from "./rule.js";
import { slipsIn, wideCharacterIn } from "./slips.js";

/** What a full-width bracket or quote brings about, where it leaves valid YAML. */
const MISREAD: Fault["kind"][] = [
  "not_one_of",
  "not_like",
  "not_a_day",
  "not_a_mapping",
  "not_listed",
  "no_such_rule",
  "unknown_key",
];

/** For people, word its `mistakes` with packages/words. */
export class InvalidRulesError extends Error {
  override name = "InvalidRulesError";

  constructor(readonly mistakes: Mistake[]) {
    super(`the rules have mistakes: ${JSON.stringify(mistakes)}`);
  }
}

/** Reads a stored version, which must go on meaning what it meant. */
export function parseRules(source: string): Rules {
  return parse(source, contradictionsIn);
}

/** Reads a file that is to be checked, simulated or applied. */
export function parseDraft(source: string): Rules {
  return parse(source, (file) => [...contradictionsIn(file), ...pitfallsIn(file)]);
}

function parse(source: string, faultsIn: (file: WrittenRules) => PlacedFault[]): Rules {
  const lineCounter = new LineCounter();
  // YAML counts a lone CR as a line break, and the parser does not.
  const text = source.replace(/\r\n?/g, "\n");
  const document = parseDocument(text, {
    schema: "failsafe",
    merge: true,
    lineCounter,
    prettyErrors: false,
  });
  const refuse = (found: Found[]): never => {
    const lines = found
      .sort((a, b) => a.offset - b.offset)
      .map(({ offset, path = [], fault }) => ({
        line: lineAt(offset),
        key: path.findLast((step) => typeof step === "string") ?? null,
        path,
        fault,
      }));
    // Two items of one list may be wrong in the same way.
    throw new InvalidRulesError([
      ...new Map(lines.map((mistake) => [JSON.stringify({ ...mistake, path: null }), mistake])).values(),
    ]);
  };
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const wideCharacterAt = (offset: number): Fault | undefined =>
    wideCharacterIn(
      text.slice(lineCounter.lineStarts[lineAt(offset) - 1], lineCounter.lineStarts[lineAt(offset)]),
    );
  // Only the first: the rest usually follow from it.
  const [syntax] = document.errors;
  if (syntax) {
    const { pos, code, message } = syntax;
    const { offset, fault }: Found = slipsIn(text).find(({ offset }) => lineAt(offset) <= lineAt(pos[0])) ?? {
      offset: pos[0],
      fault: { kind: "not_yaml", code, message },
    };
    refuse([{ offset, fault: wideCharacterAt(offset) ?? fault }]);
  }

  const aliases = badAliases(document);
  if (aliases.length > 0) refuse(aliases);

  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MOST_ALIAS_USES });
  } catch (error) {
    refuse([
      {
        offset: lastAliasIn(document),
        fault: { kind: "not_yaml", code: "BAD_ALIAS", message: (error as Error).message },
      },
    ]);
  }
  // Should a schema have no fault of its own for an issue, this stands in for zod's sentence.
  const { data: file, error } = rulesFile.safeParse(value, { error: () => asMessage("not_single") });
  const mistakes: PlacedFault[] = file
    ? faultsIn(file)
    : error.issues.flatMap((issue) => {
        const paths =
          issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
        return paths.map((path) => ({ path, fault: JSON.parse(issue.message) }));
      });
  if (file && mistakes.length === 0) return { ...file, rules: file.rules.map(meaningOf) };
  // A slip may leave valid YAML that means something else: `{ points:5 }` has a key of that name.
  const [slip] = slipsIn(text).filter(({ fault }) => fault.kind === "no_space");
  if (slip && mistakes.some(({ path }) => lineAt(offsetOf(document, path)) === lineAt(slip.offset)))
    refuse([slip]);
  return refuse(
    mistakes.map(({ path, fault }) => {
      const offset = offsetOf(document, path);
      const wide = MISREAD.includes(fault.kind) ? wideCharacterAt(offset) : undefined;
      return wide ? { offset, fault: wide } : { offset, path: path as Mistake["path"], fault };
    }),
  );
}

/** `0 days` and `never` mean the same as leaving the key out. */
function meaningOf({ usableAfter, expiresAfter, ...rule }: WrittenRule): Rule {
  return { ...rule, ...(usableAfter && { usableAfter }), ...(expiresAfter && { expiresAfter }) };
}

type Found = { offset: number; path?: Mistake["path"]; fault: Fault };

/** The parser finds these only as it builds the value, and then says neither where nor why. */
function badAliases(document: Document): Found[] {
  const found: Found[] = [];
  const note = (node: unknown, fault: Fault): void => {
    found.push({ offset: (isNode(node) && node.range?.[0]) || 0, fault });
  };
  visit(document, {
    Alias(_, alias, ancestors) {
      const { source } = alias;
      const target = alias.resolve(document);
      if (!target) note(alias, { kind: "unknown_alias", alias: source });
      else if (ancestors.includes(target)) note(alias, { kind: "alias_in_itself", alias: source });
    },
    Pair(_, { key, value }) {
      if (!isScalar(key) || key.source !== "<<" || key.type !== "PLAIN") return;
      const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
      const merged = resolved(value);
      if (
        (isSeq(merged) ? merged.items.map(resolved) : [merged]).some(
          (node) => node !== undefined && !isMap(node),
        )
      )
        note(key, { kind: "bad_merge" });
    },
  });
  return found;
}

function lastAliasIn(document: Document): number {
  let offset = 0;
  visit(document, {
    Alias(_, { range }) {
      offset = range?.[0] ?? offset;
    },
  });
  return offset;
}

/** Where the path leads, or as far along it as the file goes. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    if (!isCollection(node)) break;
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    node = node.get(step, true);
    const marker = pair?.key ?? node;
    if (isNode(marker) && marker.range) offset = marker.range[0];
  }
  return offset;
}
