import type { Expectation } from "./expectation.js";

/** A process learns PostgreSQL's time by asking, which on a busy machine takes a while. */
export const CLOCK_SLACK_MS = 2_000;

/** What the drill saw and did outside the database. Times are epoch milliseconds. */
export interface Evidence {
  promised: Expectation[];
  timers: ReceivedTimer[];
  changes: ReceivedChange[];
  answers: HttpAnswer[];
  mails: ReceivedMail[];
  stalls: Stall[];
  losses: Loss[];
  /** The periods of the bonus that have been corrected are those before this one. */
  periodsCorrected: number;
  exported: Exported;
}

/** A message of the change feed. There are millions, so only what is checked is kept. */
export interface ReceivedChange {
  routingKey: string;
  receivedAt: number;
  userId: string;
  seq: number;
  type: string;
  point: number;
  balance: number;
  reqId: string | null;
  orderNo: string | null;
}

/** The answer with which a client stopped posting an event. */
export interface HttpAnswer {
  reqId: string;
  status: number;
  outcome?: string;
  firstReqId?: string;
  point?: number;
  balance?: number;
  /** The kind of a refusal's cause. For one that is given again, that of the first. */
  cause?: string;
}

/** What `points export` gave at the end, by user. */
export interface Exported {
  time: number;
  balances: Map<string, { balance: number; held: number; pending: number; status: string }>;
  /** Soonest first. */
  expiries: Map<string, [expiresAt: number, points: number][]>;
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
