import type { Expectation } from "./expectation.js";

/** What the drill saw and did outside the database. Times are epoch milliseconds. */
export interface Evidence {
  promised: Expectation[];
  timers: ReceivedTimer[];
  /** Each message of the change feed, as text, which is smallest: its routing key, when it came and its body, with spaces. */
  changes: string[];
  mails: ReceivedMail[];
  stalls: Stall[];
  losses: Loss[];
}

export interface ReceivedTimer {
  reqId: string;
  topic: string;
  body: string;
  time: number;
}

export interface ReceivedMail {
  subject: string;
  text: string;
  time: number;
}

export type Trouble = "postgres" | "rabbit" | "alarm" | "redis" | "mysql";

/** An outage that outlasted ALERT_AFTER. */
export interface Stall {
  trouble: Trouble;
  began: number;
  ended: number;
}

/** The broker was made to lose events that it had confirmed. */
export interface Loss {
  time: number;
  /** The reqId of one of them. */
  witness: string;
}
