import { createTakeoverDecoder, type Dialect, InvalidEventError } from "@points-ledger/events";
import type { LineKind } from "./read-file.js";

export interface BalanceLine {
  line: number;
  userId: string;
  balance: number;
}

/** Beside the other kind, a line may be a user's balance in another system, written as for `import`. */
export function orBalances<T>(dialect: Dialect, other: LineKind<T>): LineKind<T | BalanceLine> {
  const decoder = createTakeoverDecoder(dialect);
  return {
    ...other,
    fields: new Set([...other.fields, "balance"]),
    read(fields, line) {
      // An event may carry its sender's own keys, and `balance` among them.
      if ("type" in fields) return other.read(fields, line);
      if (!("balance" in fields))
        throw new InvalidEventError("a line needs a type, or else userId and balance");
      if ("expiresAt" in fields)
        throw new InvalidEventError(
          "a balance is compared as a whole: give one line for each user, with no expiresAt",
        );
      const { userId, balance } = decoder.read({
        userId: fields.userId,
        balance: fields.balance,
      }) as BalanceLine & { kind: "balance" };
      return { line, userId, balance };
    },
  };
}
