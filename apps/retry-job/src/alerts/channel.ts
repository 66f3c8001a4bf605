import type { Finding } from "@points-ledger/health";
import type { FailureSummary, Recovered } from "@points-ledger/retry";

export interface TroubleNews extends Finding {
  over: boolean;
  /** When it was first seen, in epoch milliseconds. */
  since: number;
}

/** What one alert says: failures and recovered events, or troubles that have lasted or ended. */
export interface Digest {
  /** The exhausted rows that these recipients have not been told about. */
  failures: FailureSummary;
  /** Up to 20 of those rows. `reqId` is null where the message had no readable one. */
  samples: { id: number; reqId: string | null; reason: string; lastError: string }[];
  /** The events that went missing and were sent again, if there are any that they have not been told about. */
  recovered?: Recovered;
  troubles?: TroubleNews[];
  /** For webhooks: the `since` of `broker_unreachable`, if that is among the troubles and not over. */
  brokerDownSince?: number;
  consoleUrl?: string;
  /** `TIME_ZONE`, which the console and the command go by too. Without it, UTC. */
  timeZone?: string;
}

export interface Channel {
  /** `mail` or `webhook`: a label for logs and metrics. */
  name: string;
  /** Each is tracked on its own, so one that fails is tried again alone. Stored and logged: no secrets. */
  recipients: string[];
  /** Resolves, within `DELIVERY_TIMEOUT_MS`, with the recipients who took it. Rejects if none did. */
  deliver(digest: Digest, recipients: string[]): Promise<string[]>;
  /** Sends nothing. Rejects for a fault that only a change of settings will cure; a server that is down is none. */
  check?(): Promise<void>;
}

export const DELIVERY_TIMEOUT_MS = 15_000;
