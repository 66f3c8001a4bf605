/** Shaped like pg's, so that using the producer needs no pg typings. */
export interface PgClient {
  query(text: string, values?: unknown[]): Promise<unknown>;
}

/** Each option has the meaning and the default of the setting beside it. */
export interface ProducerOptions {
  /** `AMQP_URL`. Give this or `redisUrl`. */
  amqpUrl?: string | string[];
  /** `REDIS_QUEUE_URL`: push to the Redis list instead of publishing to RabbitMQ. */
  redisUrl?: string;
  /** `DATABASE_URL`: where `retry_message` is. Give this or `pool`. */
  databaseUrl?: string;
  /** Your own `pg.Pool`. `close()` leaves it open. */
  pool?: PgClient & { connect(): Promise<unknown> };
  /** `AMQP_EXCHANGE` */
  exchange?: string;
  /** `AMQP_ROUTING_KEY` */
  routingKey?: string;
  /** `REDIS_QUEUE_KEY` */
  redisQueueKey?: string;
  /** `CONFIRM_TIMEOUT` */
  confirmTimeoutMs?: number;
  /** `RETRY_LIMIT` */
  retryLimit?: number;
  /** `RETRY_DELAYS`, such as `"5s,30s,5m"`. A failed send is due after the first. */
  retryDelays?: string | string[];
  /** `TYPE_CODES`, such as `"ADD:1,DEDUCT:2"` */
  typeCodes?: string;
  /** `TIME_ZONE` */
  timeZone?: string;
  /** Recorded as the `actor` of the entries that its events make. Not with `redisUrl`. */
  actor?: string;
  /** A pino logger or one like it, told of stored sends and lost connections. Nothing is logged without one. */
  logger?: Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;
}
