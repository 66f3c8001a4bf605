import { readShadow } from "@points-ledger/health";
import { historyOf, type TimelineItem, trace } from "@points-ledger/inquiry";
import { type Balance, balanceOf, type Mismatch, type RuleMismatch, verify } from "@points-ledger/ledger";
import type { Database } from "@points-ledger/postgres";
import { inOneLine } from "@points-ledger/words";
import type { Command } from "commander";
import { positiveInteger, settingsOf, withDatabase } from "../invocation.js";
import { plural, print, printJson, printTable, readerIn } from "../print.js";
import { showProgress } from "../progress.js";

interface Options {
  json?: true;
  zone: string;
  now: number;
  limit: number;
  before?: number;
}

export function addReads(program: Command): void {
  const add = (
    usage: string,
    description: string,
    read: (db: Database, key: string, options: Options, command: Command) => Promise<void>,
  ): Command =>
    program
      .command(usage)
      .description(description)
      .option("--json", "print JSON")
      .action(function (this: Command) {
        return withDatabase(this, ["retry", "ledger"], (db, clock, { TIME_ZONE: zone }) =>
          read(db, this.args[0]?.trim() ?? "", { ...this.opts<Options>(), zone, now: clock() }, this),
        );
      });
  add("balance <user>", "a user's points, and what expires next", showBalance);
  add("history <user>", "a user's entries, newest first", showHistory)
    .option("--limit <n>", "how many entries", positiveInteger, 50)
    .option("--before <seq>", "start below this entry", positiveInteger);
  add("trace <key>", "what happened to a reqId, an order number or a user", showTrace);
  add("verify", "recompute every account from its entries; exit 1 on a mismatch", showVerification);
}

async function showBalance(db: Database, userId: string, { json, zone, now }: Options): Promise<void> {
  const balance = await balanceOf(db, userId, now);
  if (json) printJson(balance);
  else printBalance(balance, zone);
}

function printBalance(
  { userId, status, balance, held, pending, expiring, nextExpiries }: Balance,
  zone: string,
): void {
  print(`User ${userId} has ${balance} ${balance === 1 ? "point" : "points"}.`);
  if (status !== "active") print(`  The account is ${status}`);
  if (held > 0) print(`  ${held} more are held`);
  if (pending > 0) print(`  ${pending} more are pending`);
  print(
    ...nextExpiries.map(
      ({ points, expiresAt }) => `  ${points} expire at ${readerIn(zone).time(expiresAt)} (${zone})`,
    ),
  );
  const later = nextExpiries.reduce((rest, { points }) => rest - points, expiring);
  if (later > 0) print(`  ${later} more expire later, which makes ${expiring} in all`);
}

async function showHistory(
  db: Database,
  userId: string,
  { json, zone, limit, before }: Options,
): Promise<void> {
  const page = await historyOf(db, userId, { limit, before });
  if (json) return printJson(page);
  const { entries, next } = page;
  if (entries.length === 0) return print(`User ${userId} has no entries.`);
  const reader = readerIn(zone);
  // Most ledgers have neither, and are spared the columns.
  const withheld = (["held", "pending"] as const).filter((name) =>
    entries.some((entry) => entry[name] !== 0),
  );
  printTable(
    [
      "SEQ",
      `TIME (${zone})`,
      "TYPE",
      "POINTS",
      ...withheld.map((name) => name.toUpperCase()),
      "BALANCE",
      "REQID",
      "ACTOR",
      "WHY",
    ],
    entries.map((entry) => {
      const { seq, createTime, type, point, balanceAfter, reqId, actor, explanation, note } = entry;
      return [
        seq,
        reader.time(createTime),
        type,
        point,
        ...withheld.map((name) => entry[name]),
        balanceAfter,
        reqId,
        actor,
        inOneLine(note ? [...explanation, { kind: "note", note }] : explanation, reader),
      ];
    }),
  );
  if (next) print(`Older entries: add --before ${next}`);
}

async function showTrace(
  db: Database,
  key: string,
  { json, zone, now }: Options,
  command: Command,
): Promise<void> {
  const { OUTBOX_URLS } = settingsOf(command, ["OUTBOX_URLS"]);
  const found = await trace(db, key, now, OUTBOX_URLS && (await readShadow(db)) ? undefined : OUTBOX_URLS);
  if (json) return printJson(found);
  for (const { outbox, error } of found.unreadOutboxes) print(`(${outbox} could not be searched: ${error})`);
  if (found.timeline.length === 0) {
    return print(
      `Nothing is known of ${key} as a reqId, an order number or a user. It may still be in the queue.`,
    );
  }
  if (found.truncated) print("(Older lines are left out; `points history` pages through every entry.)");
  // One list of several users' entries would mix their running balances.
  const userIds = new Set([...found.users, ...found.timeline].map(({ userId }) => userId));
  if (found.users.length <= 1) printItems(found.timeline, zone);
  else {
    for (const userId of userIds) {
      print(userId === null ? "Of no user:" : `Of user ${userId}:`);
      printItems(
        found.timeline.filter((item) => item.userId === userId),
        zone,
      );
    }
  }
  print(`Times are in ${zone}.`);
  for (const user of found.users) printBalance(user, zone);
}

function printItems(items: TimelineItem[], zone: string): void {
  const reader = readerIn(zone);
  for (const item of items) {
    const { time, state, type, reqId, userId, orderNo, actor, explanation } = item;
    const ids = Object.entries({ reqId, user: userId, order: orderNo, by: actor }).filter(
      ([, id]) => id !== null,
    );
    print(
      `${reader.time(time)}  ${state.padEnd(9)}  ${(item.basis.kind !== "imported" && type) || "message"}${changeOf(item)}  (${ids.map((id) => id.join(" ")).join(", ")})`,
      `${" ".repeat(32)}${inOneLine(explanation, reader)}`,
    );
  }
  print("");
}

/** ` +20 = 120, held -100` */
function changeOf({ point, held, pending, balanceAfter }: TimelineItem): string {
  if (point === undefined) return "";
  const signed = (points: number): string => `${points > 0 ? "+" : ""}${points}`;
  const withheld = Object.entries({ held, pending }).map(([name, points]) =>
    points ? `, ${name} ${signed(points)}` : "",
  );
  return ` ${signed(point)}${balanceAfter === undefined ? "" : ` = ${balanceAfter}`}${withheld.join("")}`;
}

async function showVerification(db: Database, _: string, { json, zone }: Options): Promise<void> {
  const progress = showProgress("verifying account");
  const total = { accounts: 0, entries: 0, mismatches: [] as Mismatch[], rules: [] as RuleMismatch[] };
  for await (const page of verify(db, zone)) {
    total.accounts += page.accounts;
    total.entries += page.entries;
    total.mismatches.push(...page.mismatches);
    total.rules.push(...page.rules);
    progress(total.accounts);
  }
  progress();
  const wrong = total.mismatches.length + total.rules.length;
  const ok = wrong === 0;
  if (!ok) process.exitCode = 1;
  if (json) return printJson({ ok, ...total });
  for (const { userId, problems } of total.mismatches) print(`User ${userId}: ${problems.join("; ")}`);
  for (const { rule, total: points, tallied } of total.rules)
    print(`Rule ${rule}: its total is ${points}, but the users' tallies sum to ${tallied}`);
  const verdict = ok ? "all agree" : plural(wrong, "mismatch", "mismatches");
  print(
    `Checked ${plural(total.accounts, "account")} and ${plural(total.entries, "entry", "entries")}: ${verdict}.`,
  );
}
