import type { JsonObject } from "@points-ledger/events";
import type { Lines } from "./text.js";

/** Hands on one line. `fields` throws an `InvalidEventError` if the line cannot be read. */
export type Take = (line: number, fields: () => JsonObject) => void;

/** It is given a file's lines in order, from the first that is not empty. */
export interface Format {
  read(lines: Lines): Promise<void> | void;
  end?(): Promise<void>;
}
