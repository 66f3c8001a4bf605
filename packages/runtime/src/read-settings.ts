import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { describeError, UsageError } from "./errors.js";
import { type SettingName, type Settings, settingSchemas } from "./settings.js";

export type SettingSource = Record<string, string | undefined>;

/** The environment, then `.env`. A file named on the command line comes before the environment instead. */
export function settingSource(namedFile?: string): SettingSource {
  if (namedFile) return { ...process.env, ...readEnvFile(namedFile) };
  return { ...(existsSync(".env") ? readEnvFile(".env") : {}), ...process.env };
}

function readEnvFile(path: string): SettingSource {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    // Node 20 takes an indent, or a line with no =, for part of the next name. That setting would be lost unnoticed.
    const pairs = Object.entries(parseEnv(text.replace(/\s*(^|[\r\n])\s*/g, "\n")));
    return Object.fromEntries(
      pairs.map(([name, value]) => [name.replace(/^.*\n(export )?/s, "").trim(), value]),
    );
  } catch (error) {
    throw new UsageError(`cannot read the settings in ${path}: ${describeError(error)}`);
  }
}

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
