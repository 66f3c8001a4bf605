import { expect, test } from "vitest";
import type { Waiter } from "./part.js";
import { Policy } from "./policy.js";

test("the time of an outage does not count as a wait for a user's key", () => {
  const policy = new Policy<Waiter>({ giveUpOn: () => true, onAbandoned() {}, onKeyWaitEnded() {} });
  function tryAt(now: number) {
    const [part] = policy.start(now);
    policy.locked(part, new Set(["taken"]), now);
    return part;
  }
  const usersOf = ({ jobs }: { jobs: Waiter[] }) => jobs.map(({ userId }) => userId);
  for (const userId of ["taken", "free"]) policy.add({ userId, since: 0 });

  policy.failed(tryAt(0), { kind: "outage", why: "silent" }, 12_000);
  const after = tryAt(13_000);
  expect(usersOf(after)).toEqual(["free"]);
  policy.committed(after, [], 13_000);
  expect(usersOf(tryAt(22_000))).toEqual([]);
  expect(usersOf(tryAt(23_000))).toEqual(["taken"]);
});
