import type { JsonObject } from "@points-ledger/events";
import type { Lines } from "./text.js";

/**
 * Hands on one line. `fields` throws an `InvalidEventError` if the line cannot be read, and gives undefined if
 * `--where` leaves it out. `nulls` names the fields that are absent because the file has NULL for them.
 */
export type Take = (line: number, fields: () => JsonObject | undefined, nulls: () => string[]) => void;

/** It is given a file's lines in order, from the first that is not empty. */
export interface Format {
  read(lines: Lines): Promise<void> | void;
  end?(): Promise<void>;
}
