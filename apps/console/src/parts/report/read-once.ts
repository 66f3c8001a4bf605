import type { Report } from "../../api-types";

/** For a report's query. An open day is added up from its entries, which is too much work to repeat every few seconds. */
export const READ_ONCE = {
  refetchInterval: false,
  refetchOnWindowFocus: false,
  // The route's other answer, CSV, comes only when it is asked for.
  select: (answer: Report | string) => answer as Report,
} as const;
