import { existsSync, readFileSync } from "node:fs";
// Not Node 20's `parseEnv`, which silently loses the setting that follows an indent or a heading.
import { parse } from "dotenv";
import { describeError, UsageError } from "./errors.js";

export type SettingSource = Record<string, string | undefined>;

/** The environment, then `.env`. A file named on the command line comes before the environment instead. */
export function settingSource(namedFile?: string): SettingSource {
  if (namedFile) return { ...process.env, ...readEnvFile(namedFile) };
  return { ...(existsSync(".env") ? readEnvFile(".env") : {}), ...process.env };
}

function readEnvFile(path: string): SettingSource {
  try {
    return parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
  } catch (error) {
    throw new UsageError(`cannot read the settings in ${path}: ${describeError(error)}`);
  }
}
