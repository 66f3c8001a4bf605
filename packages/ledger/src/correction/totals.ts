import type { Corrected } from "../decide/correct.js";

const MOST_LISTED = 10;

/** What a correction changes. Points are signed, are net of refunds, and count those that are pending or have expired. */
export interface CorrectionTotals {
  /** The earns that differ, and their users. */
  earns: number;
  users: number;
  change: number;
  rules: { name: string; change: number }[];
  /** The users whose points change most, either way. */
  largest: { userId: string; earns: number; change: number }[];
  /** The users whom it leaves in more debt than before, and by how much in all. */
  debts: { users: number; points: number };
}

interface OfUser {
  userId: string;
  earns: number;
  change: number;
  balanceBefore: number;
  balance: number;
}

/** One user's parts must follow one another. */
export class Totals {
  private readonly sums: CorrectionTotals = {
    earns: 0,
    users: 0,
    change: 0,
    rules: [],
    largest: [],
    debts: { users: 0, points: 0 },
  };
  private readonly byRule = new Map<string, number>();
  private user: OfUser | undefined;

  add(userId: string, { earns, byRule, balanceBefore, balance }: Corrected): void {
    if (earns === 0) return;
    if (this.user?.userId !== userId) this.endUser();
    this.user ??= { userId, earns: 0, change: 0, balanceBefore, balance: balanceBefore };
    this.user.earns += earns;
    this.user.balance += balance - balanceBefore;
    for (const [rule, points] of byRule) {
      this.byRule.set(rule, (this.byRule.get(rule) ?? 0) + points);
      this.user.change += points;
    }
  }

  result(): CorrectionTotals {
    this.endUser();
    const rules = [...this.byRule].map(([name, change]) => ({ name, change }));
    return { ...this.sums, rules: rules.filter(({ change }) => change !== 0).sort(byLargest) };
  }

  private endUser(): void {
    if (!this.user) return;
    const { sums } = this;
    const { userId, earns, change, balanceBefore, balance } = this.user;
    this.user = undefined;
    sums.users++;
    sums.earns += earns;
    sums.change += change;
    sums.largest = [...sums.largest, { userId, earns, change }].sort(byLargest).slice(0, MOST_LISTED);
    const moreDebt = Math.min(balanceBefore, 0) - balance;
    if (moreDebt > 0) sums.debts = { users: sums.debts.users + 1, points: sums.debts.points + moreDebt };
  }
}

function byLargest(a: { change: number }, b: { change: number }): number {
  return Math.abs(b.change) - Math.abs(a.change);
}
