// A file as it is written, before anything has checked it. Every scalar is text, and any key may hold the wrong thing.

export type Value = string | Value[] | Mapping;
export interface Mapping {
  [key: string]: Value;
}

export interface FileValues {
  payMethods: string[];
  actions: string[];
  rules: Mapping[];
}

export const LISTS = ["payMethods", "actions"] as const;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(value: Value | undefined, ...path: string[]): Value | undefined {
  return path.reduce((at, key) => (isMapping(at) && Object.hasOwn(at, key) ? at[key] : undefined), value);
}

export function textAt(value: Value | undefined, ...path: string[]): string {
  const found = valueAt(value, ...path);
  return typeof found === "string" ? found.trim() : "";
}

/** `CARD` alone means `[CARD]`. */
export function listAt(value: Value | undefined, ...path: string[]): string[] {
  return [valueAt(value, ...path)].flat().flatMap((item) => textAt(item) || []);
}

/** An empty value takes its key away, and then the mapping that it leaves empty. */
export function withValue(within: Value | undefined, [key = "", ...rest]: string[], value: Value): Mapping {
  const inner = rest.length > 0 ? withValue(valueAt(within, key), rest, value) : value;
  const result = { ...(isMapping(within) && within), [key]: inner };
  if (Object.keys(inner).length === 0) delete result[key];
  return result;
}

/** Whatever the order of their keys. */
export function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const [entries, others] = [Object.entries(a), new Map(Object.entries(b))];
  return (
    Array.isArray(a) === Array.isArray(b) &&
    entries.length === others.size &&
    entries.every(([key, value]) => isSame(value, others.get(key)))
  );
}
