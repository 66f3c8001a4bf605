import { UsageError } from "@points-ledger/runtime";
import type { MySqlAddress } from "../address.js";
import { assertColumns } from "../columns.js";
import type { MySqlConnection } from "./connection.js";

const INTEGER = { name: "an integer", pattern: /^((tiny|small|medium|big)?int\b|decimal\(\d+,0\))/ };
const COLUMNS = {
  id: INTEGER,
  content: { name: "text, a blob or json", pattern: /^((var)?char|varbinary|\w*text|\w*blob|json)\b/ },
  status: INTEGER,
  create_time: { name: "a datetime or a timestamp", pattern: /^(datetime|timestamp)\b/ },
};

const OF_TABLE = "WHERE table_schema = DATABASE() AND table_name = 'retry_message'";
/** One statement, since it is asked again and again. An index that MySQL hides, or MariaDB ignores, cannot be forced. */
const DESCRIBE = `
  SELECT 'column', LOWER(column_name), column_type, is_nullable = 'YES', extra FROM information_schema.columns ${OF_TABLE}
  UNION ALL
  SELECT 'index', index_name, LOWER(GROUP_CONCAT(COALESCE(column_name, '?') ORDER BY seq_in_index)), 0, ''
  FROM information_schema.statistics ${OF_TABLE} /*!80000 AND is_visible = 'YES' */ /*M!100600 AND ignored = 'NO' */
  GROUP BY index_name
  UNION ALL
  SELECT 'engine without transactions', engine, '', 0, ''
  FROM information_schema.tables JOIN information_schema.engines USING (engine) ${OF_TABLE} AND transactions = 'NO'`;

/** A TIMESTAMP, unlike a DATETIME, is the same instant in every session's time zone. */
export const CREATE_TABLE = `CREATE TABLE IF NOT EXISTS retry_message (
  id bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
  content mediumtext NOT NULL,
  status int NOT NULL DEFAULT 0,
  create_time timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  KEY retry_message_status (status)
) ENGINE = InnoDB DEFAULT CHARACTER SET utf8mb4`;

export const INDEX_ADVICE =
  "retry_message has no index on status alone. It works without, and is cheaper to read with: " +
  "CREATE INDEX retry_message_status ON retry_message (status)";

/** What differs between one service's `retry_message` and another's. */
export interface Layout {
  /** A condition in SQL, which leaves out other teams' rows. */
  ours: string;
  /** An index that lists the rows of one status in the order of their ids. */
  statusIndex: string | undefined;
}

/** Undefined if there is no such table. Throws for one that cannot serve as an outbox. */
export async function readLayout(
  connection: MySqlConnection,
  address: MySqlAddress,
): Promise<Layout | undefined> {
  const facts = (await connection.query(DESCRIBE)).map((row) => {
    const [kind, name = "", is = "", nullable, extra = ""] = row.map(String);
    return { kind, name, is, nullable: nullable === "1", extra };
  });
  const all = (kind: string) => facts.filter((fact) => fact.kind === kind);
  const [columns, indexes, [engine]] = [all("column"), all("index"), all("engine without transactions")];
  if (columns.length === 0) return undefined;
  const [id, type] = ["id", "type"].map((wanted) => columns.find(({ name }) => name === wanted));

  const holdsOurs = {
    name: `an integer or text, to hold outboxType ${address.type}`,
    pattern: new RegExp(`${INTEGER.pattern.source}|^((var)?char|\\w*text|enum.*'${address.type}(?='))\\b`),
  };
  assertColumns(new Map(columns.map(({ name, is }) => [name, is])), {
    ...COLUMNS,
    ...(type && address.type !== undefined && { type: holdsOurs }),
  });
  if (type?.nullable === false && address.type === undefined) {
    throw new UsageError(
      "retry_message.type is never NULL, so the URL must say which is ours: ?outboxType=N",
    );
  }
  if (engine) {
    throw new UsageError(
      `retry_message is a ${engine.name} table, which keeps rows that were rolled back: use InnoDB`,
    );
  }
  // A partitioned table has more in its key. Rows are marked by id alone, so no two may share one.
  const key = indexes.find(({ name }) => name === "PRIMARY")?.is;
  if (key !== "id" && !(key?.startsWith("id,") && id?.extra.includes("auto_increment")))
    throw new UsageError("retry_message.id must be its primary key");

  // In quotes, the number also compares rightly with a `type` that is text.
  const ours = address.type === undefined ? "type IS NULL" : `(type IS NULL OR type = '${address.type}')`;
  return {
    ours: type ? ours : "TRUE",
    statusIndex: indexes.find(({ is }) => /^status(,id\b|$)/.test(is))?.name,
  };
}
