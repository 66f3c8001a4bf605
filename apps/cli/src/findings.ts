// What `points reconcile` prints.
import { STANDINGS, type Standing } from "@points-ledger/inquiry";
import { Spool } from "./files/spool.js";
import { plural, print, printable, printTable } from "./print.js";
import { describeSent, type Sent } from "./sending.js";

/** For each status. `--json` has them all. */
const MOST_SHOWN = 20;

/** A line of the file that is not applied, or with no `line`, an earn that the file lacks. */
export interface Finding {
  line?: number;
  status: Standing | "unlisted";
  type: string;
  reqId?: string;
  userId?: string;
  orderNo?: string | null;
  why?: string;
}

/** There may be millions, so all but the first few wait in a file. */
export class Findings {
  count = 0;
  readonly first: Finding[] = [];

  private constructor(private readonly spool: Spool) {}

  static async open(): Promise<Findings> {
    return new Findings(await Spool.open());
  }

  add(findings: Finding[]): Promise<void> {
    this.count += findings.length;
    for (const status of new Set(findings.map((finding) => finding.status))) {
      const room = MOST_SHOWN - this.first.filter((finding) => finding.status === status).length;
      this.first.push(...findings.filter((finding) => finding.status === status).slice(0, room));
    }
    return this.spool.add(findings.map((finding) => JSON.stringify(finding)));
  }

  async printAsArray(name: string, after: string): Promise<void> {
    print(`  "${name}": [`);
    let left = this.count;
    let page = "";
    for await (const text of this.spool.lines()) {
      page += `    ${printable(text)}${--left > 0 ? "," : ""}\n`;
      if (left % 1_000 > 0) continue;
      await new Promise((written) => process.stdout.write(page, written));
      page = "";
    }
    print(`  ]${after}`);
  }
}

export type Counts = Record<Standing, number>;

export async function printAsJson(
  counts: Counts,
  lines: Findings,
  unlisted?: Findings,
  sent?: Sent,
): Promise<void> {
  const figures = { ...counts, ...(sent && { sent: sent.confirmed + sent.stored }) };
  print("{", ...Object.entries(figures).map(([name, count]) => `  "${name}": ${count},`));
  await lines.printAsArray("lines", unlisted ? "," : "");
  await unlisted?.printAsArray("unlisted", "");
  print("}");
}

export function printAsText(counts: Counts, lines: Findings, unlisted?: Findings, sent?: Sent): void {
  const shown = [...lines.first.sort((a, b) => Number(a.line) - Number(b.line)), ...(unlisted?.first ?? [])];
  if (shown.length > 0) {
    printTable(
      ["line", "status", "type", "user", "order or reqId", "why"],
      shown.map(({ line, status, type, userId, orderNo, reqId, why }) => [
        line,
        status,
        type,
        userId,
        orderNo ?? reqId,
        why,
      ]),
    );
  }
  const more = lines.count + (unlisted?.count ?? 0) - shown.length;
  if (more > 0) print(`… and ${more.toLocaleString("en")} more. --json lists them all.`);
  const all = STANDINGS.reduce((sum, name) => sum + counts[name], 0);
  print(
    `${plural(all, "line")}: ${STANDINGS.map((name) => `${counts[name].toLocaleString("en")} ${name}`).join(", ")}.`,
  );
  if (unlisted) print(`The ledger has ${plural(unlisted.count, "earn")} on those days that the file lacks.`);
  if (sent) print(describeSent(sent));
  else if (counts.missing > 0) print("--send sends the missing ones.");
}
