/** What is said of a trouble in alerts and by `points status`. */
export interface TroubleWords {
  title: string;
  /** The title when it has ended. */
  over: string;
  /** What it means for events, and what to do. */
  advice: string;
}

/** Every kind of trouble that on-call can be told of. The names are stored, and appear in the API and in webhooks. */
export const TROUBLES = {
  postgres_unavailable: {
    title: "PostgreSQL is unavailable",
    over: "PostgreSQL is back",
    advice:
      "It is down, or too slow to answer. Queued events wait, and are applied when it is back. Checkouts may get 503.",
  },
  postgres_no_writes: {
    title: "PostgreSQL takes no writes",
    over: "PostgreSQL takes writes again",
    advice: "Queued events wait, and are applied when it does. Checkouts get 503.",
  },
  broker_unreachable: {
    title: "RabbitMQ is unreachable",
    over: "RabbitMQ is back",
    advice:
      "It is down, or too slow to answer. Sends that fail are stored, and restart by themselves when it is back.",
  },
  broker_blocked: {
    title: "RabbitMQ blocks sends",
    over: "RabbitMQ no longer blocks sends",
    advice: "Sends are being stored and retried. Clear the broker's memory or disk alarm.",
  },
  queue_forbidden: {
    title: "RabbitMQ does not let the queue be watched",
    over: "The queue can be watched again",
    advice:
      "Events that wait there may go unnoticed. Give this role's user the configure permission on AMQP_QUEUE.",
  },
  clock_jumped: {
    title: "PostgreSQL's clock has jumped",
    over: "The roles and PostgreSQL agree on the time again",
    advice:
      "The roles hold their work, and checkouts get 503. Set that clock right. Only if it is right now, restart every role.",
  },
  shadow_unfinished: {
    title: "A shadow command has not finished",
    over: "The shadow command has finished",
    advice: "If it is not still running, run it again. Until then, events may wait in the shadow's queue.",
  },
  sends_refused: {
    title: "RabbitMQ refuses sends",
    over: "RabbitMQ no longer refuses sends",
    advice: "They are stored and retried.",
  },
  no_consumer: {
    title: "Nothing is consuming the queue",
    over: "Events no longer wait for a consumer",
    advice: "Events wait there. Start points consumer, or see why it is not ready.",
  },
  consumer_silent: {
    title: "A consumer takes events and leaves no heartbeat",
    over: "No consumer is silent any more",
    advice:
      "It may be holding events that it cannot apply. Check its link to PostgreSQL, or stop it: what it holds goes to the others.",
  },
  events_stalled: {
    title: "Events are waiting and are not being applied",
    over: "Events are no longer stalled",
    advice: "They go on by themselves once the cause is removed.",
  },
  no_retry_job: {
    title: "No retry job is running",
    over: "A retry job is running again",
    advice:
      "Stored events wait, lost ones go unnoticed, and no alert is sent. Start points retry-job, or see why it exits.",
  },
  no_scheduler: {
    title: "No scheduler is running",
    over: "A scheduler is running again",
    advice:
      "Delayed events, timers, expiry and the change feed wait. Start points scheduler, or see why it exits.",
  },
  retry_job_late: {
    title: "Stored events are not being sent on time",
    over: "Stored events are sent on time again",
    advice: "Start points retry-job, or see why it is not ready.",
  },
  scheduler_late: {
    title: "Due tasks are not being run",
    over: "Tasks are run on time again",
    advice: "Delayed events and timers are late. Start points scheduler, or see why it is not ready.",
  },
  feed_stuck: {
    title: "The change feed is stuck",
    over: "The change feed flows again",
    advice:
      "Balances are right, and the feed's messages wait in PostgreSQL. Start points scheduler, or see why it is not ready.",
  },
  role_not_ready: {
    title: "A role is not ready",
    over: "A role is ready again",
    advice: "Its work waits, unless another of its kind can do it.",
  },
  outbox_unreachable: {
    title: "A service's outbox is in trouble",
    over: "A service's outbox works again",
    advice: "Its events wait there, and are taken by themselves once the cause is removed.",
  },
} as const satisfies Record<string, TroubleWords>;

export type TroubleKind = keyof typeof TROUBLES;

/** A trouble, as seen at one moment. */
export interface Finding {
  kind: TroubleKind;
  /** Tells several of one kind apart. It is stored and mailed, so it must hold no secret. */
  subject?: string;
  /** The evidence, such as the server's error. */
  detail?: string;
}
