import { count, n } from "./numbers";

export const overviewEn = {
  overview: {
    title: "Overview",
    updated: (time: string) => `Updated ${time}`,
    fine: "All is well",
    fineHint: "Events are being applied or none is waiting, and none needs a person.",
    exhausted: (rows: number) => `${count(rows, "event")} ${rows === 1 ? "needs" : "need"} a person`,
    exhaustedHint: "Retries have run out, or cannot help. Nothing is lost: replay, edit or discard.",
    shadow: "This ledger is a shadow",
    shadowHint:
      "It gets a copy of every event. The older system is still the live one, and hears of nothing that is done here.",
    review: "Review failures",
    recovered: (events: number) => `${count(events, "event")} went missing in the last 24 hours`,
    recoveredHint: (latest: string) =>
      `Each was sent again, the last at ${latest}. Look for a queue that was purged or deleted, or has a TTL or a length cap.`,
    problems: {
      postgres_unavailable: [
        "PostgreSQL is unavailable",
        "It is down, or too slow to answer. Events that are in the queue wait there until it is back.",
      ],
      postgres_no_writes: [
        "PostgreSQL takes no writes",
        "Events wait in the queue until it does. None is lost.",
      ],
      broker_unreachable: [
        "RabbitMQ is unreachable",
        "It is down, or too slow to answer. A service stores its sends until it is back. If its database is down too, its sends fail.",
      ],
      broker_blocked: [
        "RabbitMQ blocks sends",
        "Sends are stored and retried. Clear its memory or disk alarm.",
      ],
      queue_forbidden: [
        "RabbitMQ does not let the queue be watched",
        "Give the API's user the configure permission on AMQP_QUEUE.",
      ],
      clock_jumped: [
        "PostgreSQL's clock has jumped",
        "The roles hold their work. Set that clock right. Only if it is right now, restart every role.",
      ],
      shadow_unfinished: ["A shadow command has not finished", "If it is not still running, run it again."],
      sends_refused: [
        "RabbitMQ refuses sends",
        "They are stored and retried. The failures say whether they were unroutable, refused or confirmed too late.",
      ],
      no_consumer: ["Nothing is consuming the queue", "Start points consumer, or see why it is not ready."],
      consumer_silent: [
        "A consumer takes events and leaves no heartbeat",
        "Check its link to PostgreSQL, or stop it: what it holds goes to the others.",
      ],
      events_stalled: [
        "Events are waiting and are not being applied",
        "They go on by themselves once the cause is removed.",
      ],
      no_retry_job: [
        "No retry job is running",
        "Stored events wait, lost ones go unnoticed, and no alert is sent. Start points retry-job.",
      ],
      no_scheduler: [
        "No scheduler is running",
        "Delayed events, timers, expiry and the change feed wait. Start points scheduler.",
      ],
      retry_job_late: ["Retries are late", "A stored event is overdue. Is points retry-job running?"],
      scheduler_late: ["Delayed events are late", "A task is overdue. Is points scheduler running?"],
      feed_stuck: ["The change feed is stuck", "Start points scheduler, or see why it is not ready."],
      role_not_ready: ["A role is not ready", "Its work waits, unless another of its kind can do it."],
      outbox_unreachable: [
        "A service's outbox is in trouble",
        "Its events wait there until the cause is removed.",
      ],
    },
    outboxes: {
      title: "Services' outboxes",
      database: "Database",
      state: "State",
      waiting: "Waiting",
      alive: "Alive",
      inTrouble: "In trouble",
      unknown: "Not known",
      oldest: (since: string) => `, the oldest written ${since}`,
    },
    roles: {
      title: "Roles",
      role: "Role",
      names: { consumer: "consumer", "retry-job": "retry-job", scheduler: "scheduler", api: "api" },
      state: "State",
      process: "Process",
      holds: "Holds",
      states: {
        ready: "Ready",
        starting: "Starting",
        stopping: "Stopping",
        not_ready: "Not ready",
        stalled: "Stalled",
        silent: "Silent",
      },
      pid: (pid: number) => `pid ${pid}`,
      held: (events: number, since: string) => `${n(events)}, the oldest taken ${since}`,
      nothing: "Nothing held",
      lastSeen: (when: string) => `Last heard from ${when}`,
      none: "No heartbeat",
      without: {
        consumer: "Without one, events wait in the queue",
        "retry-job": "Without one, stored events wait and no alert is sent",
        scheduler: "Without one, timers and delayed events are late",
        api: "Without one, there is no checkout over HTTP",
      },
    },
    evidence: "The original error",
    unknown: "Not known without PostgreSQL",
    queue: "In the queue",
    consumers: (consumers: number, held: number) =>
      `${count(consumers, "consumer")}${held > 0 ? `, holding ${n(held)} more` : ""}`,
    queueStates: {
      missing: "The queue does not exist yet",
      forbidden: "No permission to look",
      unreachable: "RabbitMQ is unreachable",
    },
    retrying: "Being retried",
    untried: (rows: number) =>
      rows > 0 ? `And ${n(rows)} to be sent for the first time` : "These go on by themselves",
    exhaustedRows: "Need a person",
    waitForPerson: "No further retry is coming",
    oldest: "Oldest stored event",
    noOldest: "None is waiting",
    chart: "Events applied",
    range: "Range",
    ranges: { hour: "1 hour", day: "24 hours", week: "7 days" },
    total: (events: number) => `${count(events, "event")} in all`,
    step: (events: number, from: string, until: string) => `${count(events, "event")}, ${from} to ${until}`,
    perStep: (minutes: number) => (minutes === 1 ? "per minute" : `per ${minutes} minutes`),
    quiet: "Nothing was applied in this time",
  },
};
