export const ALERT_AFTER_MS = 2_000;

/** The only settings that differ from the defaults: the drill cannot wait half an hour for a retry. */
export const SHORTENED = {
  // Many short steps, which last about five minutes. A debit must outlast whatever holds up its credit.
  RETRY_DELAYS: "1s,2s,5s,10s",
  RETRY_LIMIT: "30",
  ALERT_INTERVAL: "2s",
  ALERT_AFTER: `${ALERT_AFTER_MS}ms`,
  RECEIPT_WAIT: "2s",
  REDIS_QUEUE_RECLAIM_AFTER: "15s",
};

export const CHANGES_EXCHANGE = "points.changes";

// The defaults, spelled out as another team's service would have them.
export const EXCHANGE = "user.point.exchange";
export const ROUTING_KEY = "user.point";
export const QUEUE = "user.point.queue";
export const TIMER_EXCHANGE = "points.timers";
export const LIST_KEY = "{points}:queue";
export const LOCK_PREFIX = "points:lock:user:";
