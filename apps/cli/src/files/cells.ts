// What spreadsheets and database clients do to values. What can be undone is; what has lost its meaning is refused.
import { InvalidEventError, type JsonObject } from "@points-ledger/events";
import { quoted } from "./faults.js";
import { inIsoSpelling } from "./times.js";

const IDS = new Set(["reqId", "refReqId", "userId", "inviteeId", "orderNo", "stationId"]);
const NUMBERS = new Set(["point", "balance", "amount", "kwh"]);
const TIMES = ["occurredAt", "deliverAt", "expiresAt", "releaseAt"];

const AS_TEXT = "export it again, with that column formatted as text";
const SCIENTIFIC = /^\d([.,]\d+)?E\+\d+$/i;
/** `="0042"`, `'0042` and `` `0042 ``: how exports keep a spreadsheet from reading an id as a number. */
const KEPT_AS_TEXT = /^(?:="(.*)"|['`](\w+))$/;
const FORMATTED = /^(\d{1,3}(,\d{3})+|\d+[.,]0+)$/;
const THOUSANDS = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
const DOT_OR_THOUSANDS = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;
const DECIMAL_COMMA = /^[+-]?\d+,(\d{1,2}|\d{4,})$/;
const FORMULA_ERROR = /^#(N\/A|REF!|VALUE!|NAME\?|DIV\/0!|NUM!|NULL!|#+)$/;
/** A copy from a web page brings invisible characters, and a Chinese keyboard full-width digits. */
const LOOK_ALIKE = /[\p{Cf}０-９]/u;
/** What R, Python, JavaScript and reports write where there is no value. */
const NO_VALUE = /^(n\/?a|<na>|null|\(null\)|none|nan|undefined|-+)$/i;
const TOTAL = /^((grand |sub)?totals?|sum|合计|总计|小计|汇总)[:：]?$/i;

/** Nearly every time is one of these, and needs no work. */
const ISO = /^\d{4}-\d\d-\d\d($|[ T]\d\d:\S+$)/;
const DAY_NUMBER = /^[3-7]\d{4}(\.\d+)?$/;
const YEAR_LAST = /^\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b/;

/** As MySQL writes it. */
export function isNull(text: string): boolean {
  return text === "NULL" || text === "\\N";
}

/** Payment providers put a backtick before every cell, which keeps a spreadsheet from reading it as a number. */
export function withoutBackticks(cells: string[]): string[] {
  const isMarked = cells.every((cell) => cell.startsWith("`") || cell.trim() === "");
  return isMarked ? cells.map((cell) => cell.slice(1)) : cells;
}

export function withoutTextMark(text: string): string {
  const kept = KEPT_AS_TEXT.exec(text);
  return kept?.[1] ?? kept?.[2] ?? text;
}

/** A cell of a table, as its field's value. Undefined if it is empty or NULL. */
export function readCell(field: string, raw: string, separator: string): string | undefined {
  const text = raw.trim();
  if (text === "" || isNull(text)) return undefined;
  if ((field === "type" || IDS.has(field)) && TOTAL.test(text))
    refuse(field, text, "looks like a row of totals: delete that row, or add --footer-lines");
  if (IDS.has(field)) return readId(field, text);
  return NUMBERS.has(field) ? readNumber(field, text, separator) : text;
}

function readId(field: string, text: string): string {
  if (FORMATTED.test(text)) refuse(field, text, `has been formatted as a number: ${AS_TEXT}`);
  if (FORMULA_ERROR.test(text)) refuse(field, text, "is a spreadsheet's error, not an id");
  if (LOOK_ALIKE.test(text)) refuse(field, text, "has an invisible or full-width character: type it again");
  // A station only labels an event. Any other id would join lines that have nothing in common.
  if (field !== "stationId" && NO_VALUE.test(text))
    refuse(
      field,
      text,
      `stands for no value: empty the cell or delete the row. If it is a real id, write ="${text}"`,
    );
  return withoutTextMark(text);
}

/** A spreadsheet separates with commas where 1,250.5 is a number, and with semicolons where 1.250,5 is. */
function readNumber(field: string, text: string, separator: string): string {
  if (separator === "," && THOUSANDS.test(text)) return text.replaceAll(",", "");
  if (separator === ";" && DECIMAL_COMMA.test(text)) return text.replace(",", ".");
  const isWhole = field === "point" || field === "balance";
  if (THOUSANDS.test(text) || ((separator === ";" || isWhole) && DOT_OR_THOUSANDS.test(text)))
    refuse(field, text, "could hold thousands or decimals: save numbers with no thousands separator");
  return text;
}

/** For a line in any format, since JSON is often made from a spreadsheet. */
export function respell(fields: JsonObject, dateFormat?: RegExp): JsonObject {
  for (const field of IDS) {
    const text = fields[field];
    if (typeof text === "string") wholeId(field, text);
  }
  for (const field of TIMES) {
    const text = fields[field];
    if (typeof text === "string" && (dateFormat || !ISO.test(text)))
      fields[field] = respellTime(field, text.trim(), dateFormat);
  }
  return fields;
}

export function wholeId(field: string, text: string): string {
  if (SCIENTIFIC.test(text))
    refuse(field, text, `has been turned into a number by a spreadsheet, and has lost digits: ${AS_TEXT}`);
  return text;
}

function respellTime(field: string, text: string, dateFormat?: RegExp): string {
  const respelled = inIsoSpelling(text, dateFormat);
  if (respelled) return respelled;
  if (DAY_NUMBER.test(text))
    refuse(field, text, "is a spreadsheet's count of days: format the column as yyyy-mm-dd");
  if (!YEAR_LAST.test(text)) return text;
  if (dateFormat) refuse(field, text, "does not fit --date-format");
  return refuse(
    field,
    text,
    "could have the day or the month first: add --date-format dd/MM/yyyy, or MM/dd/yyyy",
  );
}

function refuse(field: string, text: string, why: string): never {
  throw new InvalidEventError(`${field} ${quoted(text)} ${why}`);
}

/** A spreadsheet keeps 15 digits of a number, and may write zeros for the rest. One such id proves nothing. */
export class RoundedIds {
  private zeros = 0;
  private hasWholeId = false;
  private example = "";

  note(userId: unknown): void {
    if (this.hasWholeId || typeof userId !== "string" || !/^\d{16,}$/.test(userId)) return;
    this.hasWholeId = !/^\d{15}0+$/.test(userId);
    // A user's lines are often next to each other, and are one piece of evidence.
    if (userId !== this.example) this.zeros += userId.length - 15;
    this.example = userId;
  }

  /** Six such zeros, and no other digit, would happen by chance in one file of a million. */
  faults(): string[] {
    if (this.hasWholeId || this.zeros < 6) return [];
    return [
      `every long userId ends in zeros, as ${this.example} does, so a spreadsheet has rounded them: ${AS_TEXT}. ` +
        "If they are right, give the file as JSON Lines",
    ];
  }
}
