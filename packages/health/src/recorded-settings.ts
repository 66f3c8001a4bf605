// Roles that differed in one of these settings would give the same event different effects, so the database has the say.
import type { Database, Sql } from "@points-ledger/postgres";
import { readSettings, type SettingSource, type SettingsOf, UsageError } from "@points-ledger/runtime";

export const RECORDED_SETTINGS = ["TIME_ZONE", "TYPE_CODES"] as const;
export type RecordedName = (typeof RECORDED_SETTINGS)[number];
export type RecordedSettings = SettingsOf<typeof RECORDED_SETTINGS>;

/** The values as a user would write them. */
export type SettingTexts = Partial<Record<RecordedName, string>>;

export function spell({ TIME_ZONE, TYPE_CODES: codes }: Partial<RecordedSettings>): SettingTexts {
  return { TIME_ZONE, TYPE_CODES: codes && `ADD:${codes.ADD},DEDUCT:${codes.DEDUCT}` };
}

export async function readRecorded(db: Sql): Promise<SettingTexts> {
  const rows = await db.query<{ name: string; value: string }>("SELECT name, value FROM point_setting");
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

/** Records those that have no value yet, and gives all that are recorded. */
export async function recordMissing(tx: Sql, { TIME_ZONE, TYPE_CODES }: SettingTexts): Promise<SettingTexts> {
  const recorded = await readRecorded(tx);
  const missing = Object.entries({ TIME_ZONE, TYPE_CODES }).filter(
    ([name, value]) => value && !(name in recorded),
  );
  if (missing.length === 0) return recorded;
  await tx.query("INSERT INTO point_setting SELECT * FROM jsonb_each_text($1) ON CONFLICT DO NOTHING", [
    Object.fromEntries(missing),
  ]);
  // Another role may have been first.
  return readRecorded(tx);
}

export async function changeRecorded(tx: Sql, name: RecordedName, value: string): Promise<void> {
  await tx.query("INSERT INTO point_setting VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", [
    name,
    value,
  ]);
}

/** For a role that is starting. If PostgreSQL takes no writes now, its heartbeat records them later. */
export async function adoptRecorded(db: Database, source: SettingSource): Promise<RecordedSettings> {
  const own = spell(readSettings(source, RECORDED_SETTINGS));
  const recorded = await readRecorded(db);
  // Before anything is written: a role that is refused must leave nothing behind.
  withRecorded(source, recorded);
  return withRecorded(source, await db.transaction((tx) => recordMissing(tx, own)).catch(() => recorded));
}

/** A setting that is not set has the recorded value. Throws if one is set to another. */
export function withRecorded(source: SettingSource, recorded: SettingTexts): RecordedSettings {
  const own = spell(readSettings(source, RECORDED_SETTINGS));
  for (const name of RECORDED_SETTINGS) {
    if (source[name]?.trim() && differ(name, own, recorded)) {
      throw new UsageError(
        `${name} is ${own[name]} here, but the database has ${recorded[name]}. Leave it unset to use that. ` +
          `To change it, stop every role and run: points settings set ${name} ${own[name]}`,
      );
    }
  }
  return readSettings({ ...own, ...recorded }, RECORDED_SETTINGS);
}

/** Both have the setting, with different meanings. */
export function differ(name: RecordedName, ours: SettingTexts, theirs: SettingTexts): boolean {
  const [one, other] = [ours[name], theirs[name]];
  if (!one || !other || one === other) return false;
  return name !== "TIME_ZONE" || canonicalZone(one) !== canonicalZone(other);
}

/** `PRC` and `asia/shanghai` are both `Asia/Shanghai`. */
function canonicalZone(timeZone: string): string {
  return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
}
