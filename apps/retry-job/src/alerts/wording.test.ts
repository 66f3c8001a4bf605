import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { digestOf, KNOWN_REASONS } from "../testing/example-digests.js";
import type { Digest } from "./channel.js";
import { renderHtml } from "./html.js";
import { chatText, renderText } from "./text.js";
import { chatSafe, oneLine, shellWord } from "./user-text.js";
import { wordDigest } from "./wording.js";

const textOf = (digest: Digest) => renderText(wordDigest(digest));
const brokerDown = { kind: "broker_unreachable", since: Date.parse("2026-01-31T19:00:00Z"), over: false };
const troubled = (...troubles) => ({ ...digestOf([]), troubles });

describe("a digest", () => {
  test("says what happened, what is at stake and what to run", () => {
    const digest = digestOf(["unroutable"], { rows: 2, amount: "19.99", lastError: "NO_ROUTE" });
    expect(textOf({ ...digest, consoleUrl: "https://points.example/" }).split("\n\n")).toEqual([
      "[points] 2 events ran out of retries",
      "2 users affected, 200 points to credit, plus an amount of 19.99 not yet priced by the rules. " +
        "The oldest dates from 2026-01-31 19:04 UTC.",
      "Open the console: https://points.example/#/failures",
      [
        "unroutable: 2 events, 2 users, 200 points to credit, amount 19.99",
        "  No queue took the message: check the exchange and its binding.",
        "  Look: points failures list --reason unroutable",
        "  Replay: points failures replay --reason unroutable",
      ].join("\n"),
      "Events:\n- req-1 [unroutable] NO_ROUTE\n- req-2 [unroutable] NO_ROUTE",
    ]);
  });

  test.each([
    [digestOf(["invalid"]), "1 event ran out of retries"],
    [troubled(brokerDown), "RabbitMQ is unreachable"],
    [troubled({ ...brokerDown, over: true }), "Resolved: RabbitMQ is back"],
    [
      troubled({ ...brokerDown, kind: "postgres_unavailable" }, { ...brokerDown, over: true }),
      "PostgreSQL is unavailable; RabbitMQ is back",
    ],
  ])("has a subject: %#", (digest, headline) => {
    expect(wordDigest(digest).subject).toBe(`[points] ${headline}`);
  });

  test("of an outage alone asks for no replay", () => {
    const text = textOf(troubled(brokerDown));
    expect(text).toContain(
      "since 2026-01-31 19:00 UTC. It is down, or too slow to answer. Sends that fail are stored",
    );
    expect(text).not.toMatch(/replay|at stake|console/i);
  });

  test("gives each known reason its own meaning, and any other a general one", () => {
    const { reasons } = wordDigest(digestOf([...KNOWN_REASONS, "constructor", "legacy"]));
    expect(new Set(reasons.map(({ meaning }) => meaning)).size).toBe(KNOWN_REASONS.length + 1);
  });

  test("counts what it leaves out", () => {
    const text = textOf(
      digestOf(
        Array.from({ length: 25 }, (_, n) => `reason${n}`),
        { rows: 2 },
      ),
    );
    expect(text).toContain("And 10 events for 5 other reasons");
    expect(text).toContain("20 of the 50 events");
  });

  test("names a row without a reqId by its id, and survives a time out of range", () => {
    const { failures } = digestOf(["invalid"]);
    const samples = [{ id: 7, reqId: null, reason: "invalid", lastError: "not JSON" }];
    expect(textOf({ failures: { ...failures, oldest: "-infinity" }, samples })).toContain("row 7 (no reqId)");
  });
});

describe("users' text", () => {
  const markup = `<img src=x> <at user_id="all">a</at> @all <@id> [pay](https://pay.example/a) www.pay.example`;
  const marked = digestOf([markup], { reqId: markup, lastError: markup });

  test("is no markup in HTML", () => {
    expect(renderHtml(wordDigest(marked))).not.toMatch(/<img|<at|<@|<a /);
  });

  test("is no mention or link in a chat", () => {
    expect(chatText(marked)).not.toMatch(/[<>@]|:\/\/|\]\(|\.example/);
  });

  test("cannot add a line", () => {
    const forged = "x\r\nReplay: other\u2028\u202e";
    const text = textOf(digestOf([forged], { reqId: forged, lastError: forged }));
    expect(text).not.toMatch(/^Replay: other|[\r\u2028\u202e]/m);
  });

  test("is clipped between characters", () => {
    const { samples } = wordDigest(digestOf(["invalid"], { lastError: "😀".repeat(5000) }));
    expect(samples[0]?.error).toBe(`${"😀".repeat(299)}…`);
  });

  test("is never clipped inside a command", () => {
    expect(textOf(digestOf(["x".repeat(5000)]))).toContain("points failures replay --reason REASON\n");
  });

  test.each([
    "nacked",
    "",
    "two words",
    "a  b",
    "it's",
    "$(echo a); `echo b` *",
    "a\nb\\",
    "余额 😀",
    markup,
  ])("reaches the command unchanged through a shell: %j", (reason) => {
    for (const medium of [oneLine, chatSafe]) {
      const word = shellWord(reason, medium);
      expect(medium(word)).toBe(word);
      expect(execFileSync("bash", ["-c", `printf '[%s]' ${word}`]).toString()).toBe(`[${reason}]`);
    }
  });
});
