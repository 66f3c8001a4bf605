// The commonest older design: a balance column, a table of changes, numeric types, and a look-up of the reqId.
import type { Service } from "@points-ledger/test-kit/services";
import { connect } from "amqplib";
import { onTestFinished } from "vitest";

export const [ADD, DEDUCT] = [1, 2];

export const OLDER_TABLES = [
  "CREATE TABLE charge_user (id bigint PRIMARY KEY, point int)",
  `CREATE TABLE points_change_record (id bigint AUTO_INCREMENT PRIMARY KEY, user_id bigint, point int, type int,
     create_time datetime, req_id varchar(200), KEY (req_id))`,
];

export interface OlderEvent {
  reqId: string;
  userId: number;
  type: number;
  point: number;
}

/** Gives a function that stops it as a kill would: what it commits last is never acknowledged. */
export async function startOlderConsumer(
  older: Service,
  amqpUrl: string,
  queue: string,
): Promise<() => Promise<void>> {
  const [mysql, connection] = await Promise.all([older.again(), connect(amqpUrl, { noDelay: true })]);
  const channel = await connection.createChannel();
  let working = Promise.resolve();
  let stopped: Promise<void> | undefined;

  async function apply({ reqId, userId, type, point }: OlderEvent): Promise<void> {
    if ((await mysql.query("SELECT 1 FROM points_change_record WHERE req_id = ?", [reqId])).length > 0)
      return;
    await mysql.query("BEGIN");
    await mysql.query(
      `INSERT INTO points_change_record (user_id, point, type, create_time, req_id)
       VALUES (?, ?, ?, UTC_TIMESTAMP() + INTERVAL 8 HOUR, ?)`,
      [userId, point, type, reqId],
    );
    await mysql.query("UPDATE charge_user SET point = COALESCE(point, 0) + ? WHERE id = ?", [
      type === ADD ? point : -point,
      userId,
    ]);
    await mysql.query("COMMIT");
  }

  await channel.prefetch(5);
  await channel.consume(queue, (message) => {
    if (!message || stopped) return;
    working = working.then(async () => {
      await apply(JSON.parse(String(message.content)));
      if (!stopped) channel.ack(message);
    });
  });
  const stop = (): Promise<void> => (stopped ??= working.then(() => connection.close()));
  onTestFinished(stop);
  return stop;
}
