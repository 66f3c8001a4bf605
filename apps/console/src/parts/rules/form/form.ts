import type { FileValues, Mapping, Value } from "@points-ledger/rules/edit";
import type { Called } from "../titles";
import type { Labelled } from "./controls";

/** What each part of a rule's form works with. */
export interface Form {
  file: FileValues;
  place: number;
  rule: Mapping;
  called: Called;
  replace(rule: Mapping): void;
  set(path: string[], value: Value): void;
  /** The label of the path's last key, and its mistake. */
  about(...path: string[]): Labelled;
  /** All that a control for the text at this path needs. */
  text(...path: string[]): Labelled & { value: string; onChange(value: string): void };
}
