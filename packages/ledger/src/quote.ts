import { pointsIn } from "@points-ledger/balance";
import type { Earning } from "@points-ledger/events";
import type { Database } from "@points-ledger/postgres";
import type { Award, Calendar } from "@points-ledger/rules";
import type { Declined } from "./decide/cause.js";
import type { Deferred, EventPosting, Outcome } from "./decide/posting.js";
import { foresee } from "./foresee.js";

export type Quote =
  /** `point` counts pending points too. An event that has been seen before would earn nothing more. */
  | { outcome: "quoted"; point: number; awards: Award[]; firstReqId?: string }
  | Declined
  /** The account has more overdue points than one transaction writes off. The scheduler is about to do that. */
  | { outcome: "deferred" };

export interface Quoting {
  db: Database;
  calendar: Calendar;
  maxEventAge: number;
  decode(bytes: Buffer): EventPosting["event"];
}

/** What the event would earn if it were posted now, with no delay. */
export async function quote({ db, decode, ...rest }: Quoting, event: Earning, now: number): Promise<Quote> {
  const own: EventPosting = {
    kind: "event",
    event: { ...event, deliverAt: undefined },
    bytes: Buffer.alloc(0),
    via: "http",
  };
  let foreseen = await foresee(db, [own], { ...rest, now });
  const [first] = foreseen.outcomes;
  // The user's delayed events that are due would be applied ahead of it, and may use up a cap.
  if (first?.outcome === "deferred" && first.dueFirst.length > 0) {
    const due = first.dueFirst.map(({ content }): EventPosting => {
      const bytes = Buffer.from(content);
      return { kind: "event", event: decode(bytes), bytes, via: "schedule" };
    });
    foreseen = await foresee(db, [...due, own], { ...rest, now });
  }

  const outcome = foreseen.outcomes.at(-1) as Outcome | Deferred;
  if ("cause" in outcome) return outcome;
  if (outcome.outcome === "deferred") return { outcome: "deferred" };
  if (outcome.outcome === "duplicate")
    return { outcome: "quoted", point: 0, awards: [], firstReqId: outcome.firstReqId };
  const awards = foreseen.set.entry(event.reqId)?.detail?.awards ?? [];
  return { outcome: "quoted", point: pointsIn(awards), awards };
}
