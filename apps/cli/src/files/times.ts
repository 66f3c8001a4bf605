// Dates and times as spreadsheets and databases write them, respelled as an event takes them.

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/** What follows the date: a time of day, AM or PM, and an offset. */
const TIME_OF_DAY = String.raw`(?:[\s,T]*(?<hour>\d\d?):?(?<minute>\d\d)(?::?(?<second>\d\d(?:\.\d+)?))?\s*(?<half>[AP]M)?\s*(?<offset>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?`;
const YEAR_FIRST = withTimeOfDay(String.raw`(?<y>\d{4})[-/.年](?<m>\d\d?)[-/.月](?<d>\d\d?)(?!\d)日?`);
const MONTH_BY_NAME = withTimeOfDay(String.raw`(?<d>\d\d?)[- ](?<m>[a-z]{3,9})[- ](?<y>\d{4})`);
/** The start of a pattern such as `dd.MM.yyyy HH:mm`, `DD/MM/YY` or `%d.%m.%Y`. */
const DATE_PATTERN = /^%?(d+|m+|y+)([^a-z%]*)%?(d+|m+|y+)([^a-z%]*)%?(d+|m+|y+)/i;

function withTimeOfDay(date: string): RegExp {
  return new RegExp(`^${date}${TIME_OF_DAY}$`, "i");
}

/** A time of day reads the same everywhere, so only the pattern's date counts. Undefined if it is no pattern. */
export function dateFormatOf(pattern: string): RegExp | undefined {
  const [, one, gap, two, otherGap, three] = DATE_PATTERN.exec(pattern.trim().toLowerCase()) ?? [];
  if (!one || !two || !three || new Set([one[0], two[0], three[0]]).size < 3) return undefined;
  const isPacked = !gap && !otherGap;
  const part = (letters: string): string => {
    if (letters[0] === "y")
      return isPacked ? `(?<y>\\d{${letters === "yy" ? 2 : 4}})` : "(?<y>\\d{4}|\\d\\d)";
    if (letters.startsWith("mmm")) return "(?<m>[a-z]{3,9})";
    return `(?<${letters[0]}>\\d\\d${isPacked ? "" : "?"})`;
  };
  return withTimeOfDay(
    [one, two, three].map(part).join(isPacked ? "" : "[-/., ]+") + (isPacked ? "" : "(?!\\d)"),
  );
}

/** Undefined unless the text has that format, or can be read in only one way. */
export function inIsoSpelling(text: string, format?: RegExp): string | undefined {
  const found = (format?.exec(text) ?? YEAR_FIRST.exec(text) ?? MONTH_BY_NAME.exec(text))?.groups;
  if (!found) return undefined;
  const { y = "", m = "", d = "", hour, minute, second, half, offset = "" } = found;
  const month = Number(m) || MONTHS.indexOf(m.slice(0, 3).toLowerCase()) + 1;
  if (month < 1 || month > 12 || (half && Number(hour) > 12)) return undefined;
  const date = `${y.padStart(4, "20")}-${twoDigits(month)}-${twoDigits(d)}`;
  if (!hour) return date;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour;
  return `${date} ${twoDigits(hours)}:${minute}${second ? `:${second}` : ""}${offset.replace(/^[a-z]+/i, "Z")}`;
}

function twoDigits(value: string | number): string {
  return String(value).padStart(2, "0");
}
