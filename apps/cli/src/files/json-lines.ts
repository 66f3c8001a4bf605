import { InvalidEventError, type JsonObject, readObject } from "@points-ledger/events";
import type { Columns } from "./columns.js";
import type { Faults } from "./faults.js";
import type { Format, Take } from "./format.js";
import { ONE_OBJECT_A_LINE } from "./text.js";

/** With `onlyFields`, any other key is a fault. An event may carry its sender's own keys, as it may on the queue. */
export function jsonLines(columns: Columns, onlyFields: boolean, faults: Faults, take: Take): Format {
  function fieldsOf(text: string): JsonObject | undefined {
    const object = readObject(Buffer.from(text));
    const keys = Object.keys(object);
    if (!columns.picks((key) => String(object[key] ?? ""))) return undefined;
    const unknown = onlyFields ? columns.unknown(keys, "key") : [];
    if (unknown.length > 0) throw new InvalidEventError(unknown.join("; "));
    return columns.assemble(
      keys,
      keys.map((key) => (key === "payload" ? object[key] : (object[key] ?? undefined))),
    );
  }

  function nullsOf(text: string): string[] {
    const entries = Object.entries(readObject(Buffer.from(text)));
    return entries.flatMap(([key, value]) => (value === null && columns.fieldOf(key)) || []);
  }

  return {
    read({ first, texts }) {
      for (const [index, line] of texts.entries()) {
        const text = line.trim();
        if (text === "{" || text.endsWith("},")) faults.stop(`line ${first + index}: ${ONE_OBJECT_A_LINE}`);
        if (text !== "")
          take(
            first + index,
            () => fieldsOf(text),
            () => nullsOf(text),
          );
      }
    },
  };
}
