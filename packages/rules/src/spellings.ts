// Other ways to write a value. They load nothing, so that the console's forms can read a file as the parser does.

/** `2027/5/31` too: with the year first, the order of the rest is not in doubt. */
export function tidyDay(written: string): string {
  return written.replace(/[/.]/g, "-").replace(/(?<=-)\d(?!\d)/g, "0$&");
}

export function tidyHours(written: string): string {
  return written.replaceAll(" ", "").replace(/(?<!\d)\d:/g, "0$&");
}

export function tidyWeekday(written: string): string {
  return written.replace(/^(?=(...))(mon|tues|wednes|thurs|fri|satur|sun)day$/i, "$1").toUpperCase();
}
