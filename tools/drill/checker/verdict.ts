export const PROBLEM_KINDS = [
  "lost",
  "doubled",
  /** Other points, user, reason or payload than promised, too early, or a balance that does not add up. */
  "wrong",
  /** An entry or a timer that nobody was promised, such as a send that was rolled back. */
  "unpromised",
  /** A good event left in `retry_message`: somebody would have to step in. */
  "stranded",
  /** Set aside, sent again or stalled, and no mail says so. */
  "unreported",
] as const;

export interface Problem {
  kind: (typeof PROBLEM_KINDS)[number];
  detail: string;
}

export interface Verdict {
  counts: Record<string, number>;
  /** Messages that could have had no effect, and that a purge or a wipe took for good. */
  excused: number;
  problems: Problem[];
}
