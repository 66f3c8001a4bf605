import { UsageError } from "./errors.js";
import type { SettingSource } from "./setting-source.js";
import { type SettingName, type Settings, settingSchemas } from "./settings.js";

/** Checks only the settings named, and reports every wrong one at once. An empty value counts as unset. */
export function readSettings<Name extends SettingName>(
  source: SettingSource,
  names: readonly Name[],
  spell: (name: Name) => string = String,
): Pick<Settings, Name> {
  const problems: string[] = [];
  const entries = [...new Set(names)].map((name) => {
    const result = settingSchemas[name].safeParse(source[name]?.trim() || undefined);
    if (result.error) problems.push(`${spell(name)} ${result.error.issues[0]?.message}`);
    return [name, result.data];
  });
  if (problems.length > 0) throw new UsageError(problems.join("\n"));
  return Object.fromEntries(entries);
}
