// CSV and TSV: a header, then rows.
import { InvalidEventError, type JsonObject, MAX_MESSAGE_BYTES } from "@points-ledger/events";
import { type CsvError, type Parser, parse } from "csv-parse";
import { isNull, RoundedIds, readCell, withoutBackticks, withoutTextMark } from "./cells.js";
import type { Columns } from "./columns.js";
import type { Faults } from "./faults.js";
import type { Format, Take } from "./format.js";
import { type Lines, TOO_LONG } from "./text.js";

const MANY_UNKNOWN = 3;
const OPEN_QUOTE = 'a cell begins with a " that is not closed: write it as "" inside a quoted cell';

/** Excel's way to name the separator, as a line of its own above the header. */
export function namedSeparator(text: string): string | undefined {
  return /^"?sep=([^"\w])"?[\s,;]*$/i.exec(text)?.[1];
}

export function separatorOf(header: string): string {
  return /[\t,;]/.exec(header.replace(/"[^"]*"/g, ""))?.[0] ?? ",";
}

export class Table implements Format {
  private readonly parser: Parser;
  private readonly roundedIds = new RoundedIds();
  private readonly parsed: string[][] = [];
  private header: string[] = [];
  private names: string[] | undefined;
  private fields: string[] = [];

  /** `line` is the header's, and from then on that of the next row. */
  constructor(
    private readonly separator: string,
    private line: number,
    private readonly columns: Columns,
    private readonly faults: Faults,
    private readonly take: Take,
  ) {
    this.parser = parse({
      delimiter: this.separator,
      record_delimiter: "\n",
      // The mysql client quotes nothing, so a " in the middle of a cell is text.
      relax_quotes: true,
      relax_column_count: true,
      max_record_size: MAX_MESSAGE_BYTES,
    });
    this.parser.on("data", (cells) => this.parsed.push(cells)).on("error", () => {});
  }

  read({ texts }: Lines): Promise<void> {
    return this.afterParsing((done) => this.parser.write(`${texts.join("\n")}\n`, done));
  }

  async end(): Promise<void> {
    await this.afterParsing((done) => this.parser.end(done));
    this.faults.add(...this.roundedIds.faults());
  }

  private async afterParsing(feed: (done: (error?: Error | null) => void) => void): Promise<void> {
    const error = await new Promise<Error | null | undefined>(feed);
    while (this.parser.read() !== null);
    for (const cells of this.parsed.splice(0)) this.readRow(cells);
    if (!error) return;
    const isTooLong = (error as CsvError).code === "CSV_MAX_RECORD_SIZE";
    this.faults.stop(`line ${this.line}: ${isTooLong ? `${TOO_LONG}, or ` : ""}${OPEN_QUOTE}`);
  }

  private readRow(parsed: string[]): void {
    const cells = withoutBackticks(parsed);
    const { line, names } = this;
    this.line++;
    for (const cell of cells) if (cell.includes("\n")) this.line += cell.split("\n").length - 1;
    if (!names) this.readHeader(cells, line);
    else if (cells.some((cell) => cell.trim() !== ""))
      this.take(
        line,
        () => this.fieldsOf(cells, names),
        () => this.fields.filter((_, index) => isNull(cells[index]?.trim() ?? "")),
      );
  }

  private readHeader(cells: string[], line: number): void {
    const names = cells.map((cell, index) => this.columns.nameOf(cell.trim()) || `#${index + 1}`);
    // A sheet often has empty columns at its edge. Those are a fault only in a row that fills them.
    const named = names.filter((_, index) => cells[index]?.trim() !== "");
    const unknown = this.columns.unknown(named, "column");
    const isNoHeader = unknown.length === named.length;
    if (unknown.length > MANY_UNKNOWN)
      unknown.push("--ignore '*' drops every column that is no field and is not in --map");
    unknown.push(...this.columns.unmatchable(names));
    if (isNoHeader)
      unknown.push("if this line is not the header, give the header's line with --header-line, or add one");
    if (unknown.length > 0) this.faults.stop(...unknown.slice(-20).map((fault) => `line ${line}: ${fault}`));
    this.header = cells;
    this.names = names;
    this.fields = names.map((name) => this.columns.checkedAs(name));
  }

  private fieldsOf(cells: string[], names: string[]): JsonObject | undefined {
    const { separator, fields } = this;
    if (cells.some((cell) => this.hasSwallowedRows(cell))) throw new InvalidEventError(OPEN_QUOTE);
    if (cells.length < names.length || cells.slice(names.length).some((cell) => cell.trim() !== "")) {
      throw new InvalidEventError(
        `it has ${cells.length} cell${cells.length === 1 ? "" : "s"}, and the header has ${names.length}` +
          (cells.length < names.length ? ". If it is below the table, add --footer-lines" : ""),
      );
    }
    if (this.header.every((name, index) => cells[index] === name))
      throw new InvalidEventError(
        "it repeats the header: delete it, or give each table as a file of its own",
      );

    if (!this.columns.picks((name) => withoutTextMark(cells[names.indexOf(name)]?.trim() ?? "")))
      return undefined;

    const values = fields.map((field, index) => {
      const value = readCell(field, cells[index] as string, separator);
      if (value !== undefined && field.startsWith("#"))
        throw new InvalidEventError(
          `column ${index + 1} has no header: give it one, or add --ignore '${field}'`,
        );
      return value;
    });
    const object = this.columns.assemble(names, values);
    this.roundedIds.note(object.userId);
    return object;
  }

  /** Between two stray quotes, whole rows would pass for the text of one cell. */
  private hasSwallowedRows(cell: string): boolean {
    if (!cell.includes("\n")) return false;
    const hasEveryColumn = (text: string): boolean => text.split(this.separator).length >= this.fields.length;
    return cell.split("\n").slice(1).some(hasEveryColumn);
  }
}
