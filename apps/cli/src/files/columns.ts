import { InvalidEventError, type JsonObject } from "@points-ledger/events";
import { UsageError } from "@points-ledger/runtime";
import { wholeId } from "./cells.js";
import { quoted } from "./faults.js";
import type { FileOptions } from "./options.js";

const PLACEHOLDER = /\{([^{}"]+)\}/g;
/** A table has no nesting, so each attribute of an event is a column of its own. */
const ATTRIBUTE = "attributes.";
const USERS = ["userId", "inviteeId"];

/** Turns the names in a file into fields, by `--map`, `--ignore` and `--set`, and picks lines by `--where`. */
export class Columns {
  private readonly map: Map<string, string>;
  private readonly ignored: Set<string>;
  private readonly constants: [field: string, value: string][];
  private readonly where: Map<string, string[]>;

  constructor(
    private readonly fields: ReadonlySet<string>,
    { map = new Map(), set = new Map(), ignore = [], where = new Map() }: FileOptions,
  ) {
    this.map = map;
    this.ignored = new Set(ignore);
    this.constants = [...set];
    this.where = where;
    for (const field of [...map.values(), ...set.keys()])
      if (!this.isField(field))
        throw new UsageError(`${field} is not a field. The fields are ${[...fields].join(", ")}`);
  }

  /** Undefined for a column that is ignored. */
  fieldOf(name: string): string | undefined {
    if (this.ignored.has(name)) return undefined;
    const field = this.map.get(name) ?? name;
    return (this.where.has(name) || this.ignored.has("*")) && !this.isField(field) ? undefined : field;
  }

  /** The field as which a column's cells are checked. One that `--set` makes a user of is checked as a user. */
  checkedAs(name: string): string {
    const isUser = ([field, value]: [string, string]): boolean =>
      USERS.includes(field) && value.includes(`{${name}}`);
    return this.fieldOf(name) ?? this.constants.find(isUser)?.[0] ?? "";
  }

  /** `textOf` gives a line's value under a header or key. */
  picks(textOf: (name: string) => string): boolean {
    for (const [name, values] of this.where) if (!values.includes(textOf(name).trim())) return false;
    return true;
  }

  /** The conditions that no line under these headers could meet. */
  unmatchable(names: string[]): string[] {
    const absent = [...this.where.keys()].filter((name) => !names.includes(name));
    return absent.map((name) => `--where names ${quoted(name)}, and there is no such column`);
  }

  /** A header as `fieldOf` knows it. Some databases give every name in capitals. */
  nameOf(header: string): string {
    if (this.map.has(header) || this.ignored.has(header) || this.where.has(header)) return header;
    return [...this.fields].find((field) => field.toLowerCase() === header.toLowerCase()) ?? header;
  }

  /** What to do about each of these headers or keys that is no field. */
  unknown(names: string[], noun: "column" | "key"): string[] {
    return names.flatMap((name) => {
      const field = this.fieldOf(name);
      if (field === undefined || this.isField(field)) return [];
      const likely = [...this.fields].find((known) => bare(known) === bare(name)) ?? "FIELD";
      const word = name.slice(0, 60).replaceAll(",", "\\,");
      return `unknown ${noun} ${quoted(name)}: add --map ${inShell(`${word}=${likely}`)}, or --ignore ${inShell(word)}`;
    });
  }

  /** One line's fields. `values` has one for each name, and undefined for an empty one. */
  assemble(names: string[], values: unknown[]): JsonObject {
    const object: JsonObject = {};
    for (let index = 0; index < names.length; index++) {
      const field = this.fieldOf(names[index] as string);
      if (field !== undefined && values[index] !== undefined) put(object, field, values[index]);
    }
    for (const [field, value] of this.constants) {
      const filled = value.replace(PLACEHOLDER, (_, name: string) => {
        const cell = String(values[names.indexOf(name)] ?? object[name] ?? "").trim();
        if (cell === "")
          throw new InvalidEventError(`--set ${field} needs {${name}}, and this line has none`);
        return wholeId(name, cell);
      });
      put(object, field, filled);
    }
    return object;
  }

  private isField(name: string): boolean {
    return this.fields.has(name.startsWith(ATTRIBUTE) ? "attributes" : name);
  }
}

function put(object: JsonObject, field: string, value: unknown): void {
  if (field.startsWith(ATTRIBUTE)) {
    object.attributes = { ...(object.attributes as JsonObject), [field.slice(ATTRIBUTE.length)]: value };
  } else if (Object.hasOwn(object, field)) {
    throw new InvalidEventError(`${field} is given twice: --ignore one column, or leave out its --set`);
  } else if (field !== "__proto__") object[field] = value;
}

function bare(name: string): string {
  return name.toLowerCase().replace(/[\s_-]|s$/g, "");
}

/** As it must be typed. */
function inShell(word: string): string {
  return /^[\p{L}\p{N}_=.-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
