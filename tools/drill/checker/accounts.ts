import type { Account, Line } from "./expectation.js";
import type { Entry } from "./tables.js";
import type { Problem } from "./verdict.js";

function inWords(lines: Line[]): string {
  return lines
    .map(({ type, point, held = 0, pending = 0 }) => `${type} ${point} held ${held} pending ${pending}`)
    .sort()
    .join(", ");
}

/** `entries` are all that the user has. */
export function checkAccount({ userId, reqIds, endings, timed }: Account, entries: Entry[]): Problem[] {
  const found = inWords(entries);
  const problem = (kind: Problem["kind"], what: string): Problem[] => [
    { kind, detail: `${userId} ${what}: ${found}` },
  ];
  const missing = reqIds.find((reqId) => !entries.some((entry) => entry.reqId === reqId));
  if (missing) return problem("lost", `has no entry for ${missing}`);
  if (!endings.some((ending) => inWords(ending) === found)) {
    if (endings.every(({ length }) => entries.length > length))
      return problem("doubled", "has too many entries");
    if (endings.every(({ length }) => entries.length < length)) return problem("lost", "has too few entries");
    return problem("wrong", "has other entries than any order gives");
  }
  const isEarly = ({ type, point, time }: Entry) =>
    point > 0 && timed?.types.includes(type) && time < timed.notBefore;
  return entries.some(isEarly) ? problem("wrong", `could spend points before ${timed?.notBefore}`) : [];
}
