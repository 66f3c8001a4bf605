import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { businessKeyOf, InvalidEventError, meaningOf } from "@points-ledger/events";
import type { EventLine } from "./event-lines.js";
import type { Faults } from "./faults.js";

/** A line's number and its fingerprint share one number, which leaves 27 bits for the former. */
const FINGERPRINTS = 2 ** 26;

/** Checks a file of events against itself, with no database: `send` must work while that is down. */
export class Repeats {
  private readonly seen = new Map<string, number>();

  constructor(private readonly faults: Faults) {}

  /** Whether an earlier line is the same event. It is a fault if one has its reqId or business key, and another meaning. */
  check({ event, line, hasOwnReqId }: EventLine): boolean {
    const { type, userId, terms } = meaningOf(event);
    const meaning = `${type}\n${userId}\n${terms}\n${"orderNo" in event ? event.orderNo : ""}`;
    const fingerprint = crc32(meaning) % FINGERPRINTS;
    const businessKey = businessKeyOf(event);
    const isRepeat = this.faults.attempt(line, () => {
      const byReqId = hasOwnReqId && this.note(`reqId ${event.reqId}`, fingerprint, line);
      return (businessKey !== undefined && this.note(businessKey, fingerprint, line)) || byReqId;
    });
    return isRepeat ?? false;
  }

  private note(key: string, fingerprint: number, line: number): boolean {
    // A digest is short whatever the key, and holds on to none of the file's text.
    const digest = hash("sha1", key, "binary");
    const first = this.seen.get(digest);
    if (first === undefined) this.seen.set(digest, line * FINGERPRINTS + fingerprint);
    else if (first % FINGERPRINTS !== fingerprint)
      throw new InvalidEventError(
        `${key} is also on line ${Math.floor(first / FINGERPRINTS)}, with other values`,
      );
    return first !== undefined;
  }
}
