// Changes the values of a YAML document, and leaves its comments and styles where they are.
import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  Pair,
  parseDocument,
  Scalar,
  visit,
  YAMLMap,
  YAMLSeq,
} from "yaml";
import { tokensOf } from "../slips.js";
import { isMapping, isSame, type Value, valueAt } from "./values.js";

/** Where a new key goes among those that are there. */
const KEY_ORDER =
  `payMethods actions rules name title en zh on when unless earn oncePer dailyCap monthlyCap lifetimeCap
  budget usableAfter expiresAfter expiresAtEndOf from until points perAmount perKwh times of`.split(/\s+/);

export function documentOf(text: string): Document {
  return parseDocument(text, { schema: "failsafe", merge: true, prettyErrors: false });
}

/** In the manual's style, `{ a: [b] }`. The library pads both kinds of bracket or neither. */
export function textOf(document: Document): string {
  // The anchor of an alias may be in another part of the file.
  const text = document.toString({ lineWidth: 0, verifyAliasOrder: false });
  const tokens = [...tokensOf(text)].map(([token]) => token);
  const isPadding = (token: string, place: number): boolean =>
    token === " " && (tokens[place - 1] === "[" || (tokens[place + 1] === "]" && tokens[place - 1] !== "\n"));
  return tokens.filter((token, place) => !isPadding(token, place)).join("");
}

/** The node, which now reads as `was`, made to read as `is`. */
export function patched(node: unknown, was: Value | undefined, is: Value): unknown {
  if (isSame(was, is)) return node;
  if (isScalar(node) && typeof is === "string") return Object.assign(node, { value: is });
  if (isSeq(node) && Array.isArray(is)) {
    const kept = new Map(node.items.map((item) => [isScalar(item) ? item.value : item, item]));
    node.items = is.map((item) => kept.get(item) ?? nodeOf(item));
    return node;
  }
  if (!isMap(node) || !isMapping(is)) return inPlaceOf(node, nodeOf(is));
  const keyOf = ({ key }: Pair): string => String(isScalar(key) ? (key.source ?? key.value) : key);
  node.items = node.items.filter((pair) => Object.hasOwn(is, keyOf(pair)) || keyOf(pair) === "<<");
  for (const [key, value] of Object.entries(is)) {
    const pair = node.items.find((pair) => keyOf(pair) === key);
    if (pair) pair.value = patched(pair.value, valueAt(was, key), value);
    else if (!isSame(valueAt(was, key), value)) {
      const later = KEY_ORDER.includes(key) ? KEY_ORDER.slice(KEY_ORDER.indexOf(key)) : [];
      const place = node.items.findIndex((pair) => later.includes(keyOf(pair)));
      node.items.splice(place < 0 ? node.items.length : place, 0, new Pair(new Scalar(key), nodeOf(value)));
    }
  }
  return node;
}

function nodeOf(value: Value): Node {
  if (typeof value === "string") return new Scalar(value);
  if (Array.isArray(value)) return Object.assign(new YAMLSeq(), { flow: true, items: value.map(nodeOf) });
  return patched(Object.assign(new YAMLMap(), { flow: true }), undefined, value) as Node;
}

function inPlaceOf(old: unknown, node: Node): Node {
  return isNode(old) ? Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore }) : node;
}

/** The same file, with each alias and `<<` replaced by what it stands for. */
export function withoutAliases(source: string): string {
  const document = documentOf(source);
  const read = (node: Node): Value => node.toJS(document, { maxAliasCount: -1 });
  visit(document, {
    Alias: (_, alias) => inPlaceOf(alias, nodeOf(read(alias))),
    Map(_, map) {
      const own = map.items.filter(({ key }) => !isScalar(key) || key.source !== "<<");
      if (own.length === map.items.length) return;
      const whole = read(map);
      map.items = own;
      patched(map, read(map), whole);
    },
  });
  return textOf(document);
}
