import { bulk, type Database, epochMs, prepared, type Sql } from "@points-ledger/postgres";
import { DEFAULT_RULES_SOURCE, parseDraft, parseRules, type Rules } from "@points-ledger/rules";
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
    `SELECT * FROM (SELECT ${HEADING} FROM point_rules UNION ALL SELECT 0, NULL, NULL) AS versions
     WHERE version < coalesce($2::bigint, version + 1) ORDER BY version DESC LIMIT $1`,
    [limit, before ?? null],
  );
}

const sourcesOf = bulk<number, { version: number; source: string }>(
  { version: ["bigint", (version) => version] },
  "SELECT version, yaml AS source FROM point_rules WHERE version = ANY(ARRAY(SELECT version FROM given))",
);

const APPLIED_AFTER = prepared(
  `SELECT ${epochMs("create_time")} AS time FROM point_rules WHERE version > $1 ORDER BY version`,
);

/** A version never changes, so each is read and parsed once. */
export class RulesCache {
  private latest: RulesVersion | undefined;
  private times: number[] = [];
  readonly parsed: Map<number, Rules> = new Map([[0, parseRules(DEFAULT_RULES_SOURCE)]]);

  /** When each version was applied, from version 1 to the one in force. */
  async appliedAt(sql: Sql): Promise<number[]> {
    const known = this.times;
    const newer = await sql.query<{ time: number }>(APPLIED_AFTER, [known.length]);
    if (newer.length === 0) return known;
    this.times = [...known, ...newer.map(({ time }) => time)];
    return this.times;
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
