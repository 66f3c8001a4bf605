import { describeMistake, lookUp } from "@points-ledger/words";
import type { Mistake } from "../../../api-types";
import { useFormats } from "../../../formats";
import { useWords } from "../../../words";

/** Only the YAML can make these, and mend them. */
const OF_THE_TEXT = ["unknown_key", "not_a_mapping", "wrong_type", "cannot_stand_beside"];

export function hasControl({ path, fault }: Mistake): boolean {
  return path[0] === "rules" && path.length > 2 && !OF_THE_TEXT.includes(fault.kind);
}

/** Words a mistake by the form's labels, and not by the file's keys. */
export function useFormWords(): (mistake: Mistake) => string {
  const { labels, faults } = useWords().rules.form;
  const formats = useFormats();
  return (mistake) => {
    const { key, fault } = mistake;
    if (!hasControl(mistake)) return describeMistake(mistake, formats);
    const label = lookUp(labels, key) ?? key;
    return (
      lookUp(faults, fault.kind) ?? lookUp(faults, key) ?? describeMistake({ key: label, fault }, formats)
    );
  };
}
