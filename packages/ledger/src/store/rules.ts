import { bulk, type Database, epochMs, prepared, type Sql } from "@points-ledger/postgres";
import {
  type CorrectedSpan,
  type Correction,
  DEFAULT_RULES_SOURCE,
  parseDraft,
  parseRules,
  type Rules,
} from "@points-ledger/rules";
import type { Circumstances } from "../decide/turn.js";
import { closeGate } from "./commit-gate.js";

export interface RulesVersion {
  /** 0 for the defaults, which have no author or time. */
  version: number;
  author: string | null;
  createTime: number | null;
  source: string;
  rules: Rules;
}

const DEFAULTS = { version: 0, author: null, createTime: null, source: DEFAULT_RULES_SOURCE };

/** Far more than a programme needs. Every role that decides events parses the file once for each version. */
export const MOST_RULES_BYTES: number = 1024 * 1024;

const HEADING = `version, author, ${epochMs("create_time")} AS "createTime"`;
const NEWER = prepared(
  `SELECT ${HEADING}, yaml AS source FROM point_rules WHERE version > $1 ORDER BY version DESC LIMIT 1`,
);

/** Given what the caller knows already, it fetches and parses the file only if there is a newer one. */
export async function rulesInForce(db: Sql, known?: RulesVersion): Promise<RulesVersion> {
  const [newer] = await db.query<Omit<RulesVersion, "rules">>(NEWER, [known?.version ?? 0]);
  if (!newer && known) return known;
  const stored = newer ?? DEFAULTS;
  return { ...stored, rules: parseRules(stored.source) };
}

export async function rulesVersion(db: Sql, version: number): Promise<RulesVersion | undefined> {
  const [stored] =
    version === 0
      ? [DEFAULTS]
      : await db.query<Omit<RulesVersion, "rules">>(
          `SELECT ${HEADING}, yaml AS source FROM point_rules WHERE version = $1::bigint`,
          [version],
        );
  return stored && { ...stored, rules: parseRules(stored.source) };
}

export type VersionHeading = Omit<RulesVersion, "source" | "rules">;

/** Newest first, down to the defaults. */
export function rulesVersions(db: Sql, limit: number, before?: number): Promise<VersionHeading[]> {
  return db.query(
    `SELECT * FROM (SELECT ${HEADING} FROM point_rules WHERE version > 0 UNION ALL SELECT 0, NULL, NULL) AS versions
     WHERE version < coalesce($2::bigint, version + 1) ORDER BY version DESC LIMIT $1`,
    [limit, before ?? null],
  );
}

const sourcesOf = bulk<number, { version: number; source: string }>(
  { version: ["bigint", (version) => version] },
  "SELECT version, yaml AS source FROM point_rules WHERE version = ANY(ARRAY(SELECT version FROM given))",
);

const ADDED_SINCE = prepared(
  `SELECT version, ${epochMs("create_time")} AS time, ${epochMs("lower(corrects)")} AS start, ${epochMs("upper(corrects)")} AS "end",
          user_id AS "userId" FROM point_rules WHERE version > $1 OR version < $2 ORDER BY abs(version)`,
);

export type RulesHistory = Required<Pick<Circumstances, "rulesAppliedAt" | "corrections">>;

/** A version never changes, so each is read and parsed once. */
export class RulesCache {
  private latest: RulesVersion | undefined;
  private known: RulesHistory = { rulesAppliedAt: [], corrections: [] };
  readonly parsed: Map<number, Rules> = new Map([[0, parseRules(DEFAULT_RULES_SOURCE)]]);

  async history(sql: Sql): Promise<RulesHistory> {
    const { known } = this;
    const { rulesAppliedAt, corrections } = known;
    const added = await sql.query<Correction & { time: number }>(ADDED_SINCE, [
      rulesAppliedAt.length,
      0 - corrections.length,
    ]);
    if (added.length === 0) return known;
    this.known = {
      rulesAppliedAt: [...rulesAppliedAt, ...added.flatMap(({ version, time }) => (version > 0 ? time : []))],
      corrections: [...corrections, ...added.filter(({ version }) => version < 0)],
    };
    return this.known;
  }

  async inForce(sql: Sql): Promise<RulesVersion> {
    const inForce = await rulesInForce(sql, this.latest);
    this.latest = inForce;
    this.parsed.set(inForce.version, inForce.rules);
    return inForce;
  }

  async versions(sql: Sql, versions: number[]): Promise<[version: number, rules: Rules][]> {
    const unknown = versions.filter((version) => !this.parsed.has(version));
    for (const { version, source } of await sourcesOf(sql, unknown))
      this.parsed.set(version, parseRules(source));
    return versions.flatMap((version) => {
      const rules = this.parsed.get(version);
      return rules ? [[version, rules]] : [];
    });
  }
}

const caches = new WeakMap<Database, RulesCache>();

/** For readers, which have no `Ledger` to keep one in. */
export function rulesCacheOf(db: Database): RulesCache {
  const cache = caches.get(db) ?? new RulesCache();
  caches.set(db, cache);
  return cache;
}

export interface Applied {
  /** `overtaken`: the version in force is not the one that the file was based on, and nothing was changed. */
  outcome: "applied" | "unchanged" | "overtaken";
  before: RulesVersion;
  after: RulesVersion;
}

/** Throws an `InvalidRulesError` for a file with a mistake. The same file again makes no new version. */
export async function applyRules(
  db: Database,
  source: string,
  { author, now, basedOn }: { author: string; now: number; basedOn?: number },
): Promise<Applied> {
  const rules = parseDraft(source);
  return db.transaction(async (tx) => {
    await tx.query("LOCK TABLE point_rules IN EXCLUSIVE MODE");
    const before = await rulesInForce(tx);
    // Before the check of `basedOn`, so that a caller whose answer was lost can ask again.
    if (before.version > 0 && before.source === source)
      return { outcome: "unchanged", before, after: before };
    if (basedOn !== undefined && basedOn !== before.version)
      return { outcome: "overtaken", before, after: before };
    const version = before.version + 1;
    await tx.query("INSERT INTO point_rules (version, yaml, author, create_time) VALUES ($1, $2, $3, $4)", [
      version,
      source,
      author,
      new Date(now),
    ]);
    // A batch under the older rules may not know of a budget, and must not commit after these.
    tx.withCommit(closeGate(tx));
    return { outcome: "applied", before, after: { version, author, createTime: now, source, rules } };
  });
}

/** Gives its version. The latest correction again makes no new one. */
export function recordCorrection(
  db: Database,
  {
    source,
    start,
    end,
    userId = null,
    actor,
    note,
  }: CorrectedSpan & { source: string; actor: string; note: string },
  now: number,
): Promise<number> {
  return db.transaction(async (tx) => {
    await tx.query("LOCK TABLE point_rules IN EXCLUSIVE MODE");
    const values = [source, new Date(start), new Date(end), userId];
    const [latest] = await tx.query<{ version: number; isSame: boolean }>(
      `SELECT version, (yaml, corrects, user_id) IS NOT DISTINCT FROM ($1, tstzrange($2, $3), $4) AS "isSame"
       FROM point_rules WHERE version < 0 ORDER BY version LIMIT 1`,
      values,
    );
    if (latest?.isSame) return latest.version;
    const version = (latest?.version ?? 0) - 1;
    await tx.query(
      `INSERT INTO point_rules (yaml, corrects, user_id, version, author, note, create_time)
       VALUES ($1, tstzrange($2, $3), $4, $5, $6, $7, $8)`,
      [...values, version, actor, note, new Date(now)],
    );
    tx.withCommit(closeGate(tx));
    return version;
  });
}
