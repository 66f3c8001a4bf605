// Slips of the hand. The parser notices one only where the text stops making sense, which may be lines later.
import { CST, Lexer } from "yaml";
import type { Fault } from "./faults.js";

export interface Slip {
  offset: number;
  fault: Fault;
}

/** What a Chinese keyboard or a word processor puts in place of YAML's punctuation, before any title or comment. */
const WIDE_CHARACTER = /^(?:(?!title: |#).)*?([\u00a0\u3000：，【】［］｛｝“”‘’])/;
const CLOSERS = { "[": "]", "{": "}" } as const;

export function wideCharacterIn(line: string): Fault | undefined {
  const [, character] = WIDE_CHARACTER.exec(line) ?? [];
  return character ? { kind: "wide_character", character } : undefined;
}

/** Each token of the text with its offset. A plain scalar is told apart, since it may look like any other token. */
export function* tokensOf(text: string): Generator<[token: string, offset: number, isPlain: boolean]> {
  let offset = 0;
  let isPlain = false;
  for (const token of new Lexer().lex(text)) {
    const isMarker: boolean = !isPlain && [CST.SCALAR, CST.DOCUMENT, CST.FLOW_END].includes(token);
    if (!isMarker || token === CST.FLOW_END) yield [token, offset, isPlain];
    if (!isMarker) offset += token.length;
    isPlain = isMarker && token === CST.SCALAR;
  }
}

/** Brackets and quotes that are never closed, and keys with no space after their colon. Ask only of a refused file. */
export function slipsIn(text: string): Slip[] {
  const slips: Slip[] = [];
  const open: { offset: number; closer: string }[] = [];
  const unclosed = ({ offset, closer }: (typeof open)[number]): Slip => ({
    offset,
    fault: { kind: "not_closed", closer },
  });
  let previous = "\n";
  for (const [token, offset, isPlain] of tokensOf(text)) {
    const [first = ""] = token;
    if (isPlain) {
      const [, key] = /^([A-Za-z]+):\S/.exec(token) ?? [];
      const isKey = open.at(-1)?.closer !== "]" && ["\n", "{", ",", "-"].includes(previous);
      if (key && isKey) slips.push({ offset, fault: { kind: "no_space", after: key } });
    } else if (token === "[" || token === "{") {
      open.push({ offset, closer: CLOSERS[token] });
    } else if (token === "]" || token === "}") {
      const innermost = open.pop();
      if (innermost && innermost.closer !== token) slips.push(unclosed(innermost));
    } else if (token === CST.FLOW_END) {
      slips.push(...open.splice(0).map(unclosed));
    } else if (
      (first === '"' || first === "'") &&
      (token.includes("\n") || !token.slice(1).endsWith(first))
    ) {
      // The quote has swallowed whatever closed these.
      open.length = 0;
      slips.push(unclosed({ offset, closer: first }));
    }
    if (token === "\n" || token.trim()) previous = token;
  }
  return [...slips, ...open.map(unclosed)];
}
