import type { Earning } from "@points-ledger/events";
import { type Database, pagesOf, rerunningRaces, type Sql, type Transaction } from "@points-ledger/postgres";
import type { HistoryLine } from "../decide/history.js";
import type { Opening } from "../decide/opening.js";
import type { Posting } from "../decide/posting.js";
import type { Ledger } from "../ledger.js";
import { recordAppliedElsewhere } from "../store/keys.js";
import { addTo, HISTORY, STAGED, type Staged } from "./staging.js";

/** So that this process decides one page while PostgreSQL writes the others. */
const PAGES_AT_ONCE = 3;
const NO_MESSAGE = Buffer.alloc(0);

export interface Writer {
  db: Database;
  ledger: Ledger;
  clock: () => number;
  /** Recorded on each entry. */
  actor?: string;
  /** For the reqIds of refunds that came before their order was imported, in the transaction that imports it. */
  wake(tx: Transaction, reqIds: string[]): Promise<unknown>;
}

/** What was new in one transaction. */
export interface Written {
  /** Those that are only a reqId are not counted. */
  lines: number;
  users: number;
  points: number;
  paid: number;
  history: number;
  reqIds: number;
  /** Lines that the ledger came to contradict after the file was checked. */
  conflicts: number[];
}

interface Item {
  line: number;
  posting: Posting;
}

/** Many transactions. Each user, order and reqId has its own key, so an import that was interrupted can run again. */
export async function* writeStaged(staging: Sql, writer: Writer): AsyncGenerator<Written> {
  // First, so that no event which a balance holds can be applied after it, should the roles be running.
  const reqIds = `SELECT req_id AS "reqId" FROM import_line
    WHERE (type IS NULL OR type = 'HISTORY') AND req_id IS NOT NULL ORDER BY req_id`;
  yield* writePages(pagesOf<Pick<Staged, "reqId">>(staging, reqIds), (page) => writeReqIds(writer, page));
  const balancesAndOrders = `SELECT ${STAGED} FROM import_line AS line WHERE type <> 'HISTORY'
    ORDER BY user_id, type <> 'IMPORT', line.time, line`;
  // Last, because a line that is also a paid order is left out.
  const history = `SELECT ${STAGED}, key, "isFirst" FROM ${HISTORY} ORDER BY user_id, line.time, line.line`;
  for (const select of [balancesAndOrders, history])
    yield* writePages(wholeUsers(staging, select), (page) => writeEntries(writer, page));
}

async function* writePages<Row>(
  pages: AsyncIterable<Row[]>,
  write: (page: Row[]) => Promise<Written>,
): AsyncGenerator<Written> {
  const writing: Promise<Written>[] = [];
  try {
    for await (const page of pages) {
      const written = write(page);
      written.catch(() => {});
      if (writing.push(written) === PAGES_AT_ONCE) yield await (writing.shift() as Promise<Written>);
    }
    for (const written of writing) yield await written;
  } finally {
    // Nothing is still being written when the caller hears of a failure.
    await Promise.allSettled(writing);
  }
}

/** Pages that part no user's balances, and as far as they can, no user's orders: each account is then written once. */
async function* wholeUsers(staging: Sql, select: string): AsyncGenerator<Staged[]> {
  let rest: Staged[] = [];
  for await (const fetched of pagesOf<Staged>(staging, select)) {
    const page = rest.concat(fetched);
    const last = page.at(-1) as Staged;
    const start = page.findIndex(({ userId }) => userId === last.userId);
    rest = start > 0 || last.type === "IMPORT" ? page.splice(start) : [];
    yield page;
  }
  yield rest;
}

function nothingWritten(): Written {
  return { lines: 0, users: 0, points: 0, paid: 0, history: 0, reqIds: 0, conflicts: [] };
}

async function writeReqIds({ db, clock }: Writer, page: Pick<Staged, "reqId">[]): Promise<Written> {
  const reqIds = page.map(({ reqId }) => reqId);
  const recorded = await rerunningRaces(() =>
    db.transaction((tx) => recordAppliedElsewhere(tx, reqIds, clock())),
  );
  return { ...nothingWritten(), reqIds: recorded.length };
}

async function writeEntries({ db, ledger, actor, wake }: Writer, page: Staged[]): Promise<Written> {
  const written = { ...nothingWritten(), lines: page.length };
  // An account with many overdue dates may need several transactions.
  for (let items = itemsOf(page, actor); items.length > 0; ) {
    const postings = items.map(({ posting }) => posting);
    const outcomes = await rerunningRaces(() =>
      db.transaction(async (tx) => {
        const { outcomes, woken } = await ledger.post(tx, postings);
        await wake(tx, woken);
        return outcomes;
      }),
    );
    for (const [index, outcome] of outcomes.entries()) {
      const { line, posting } = items[index] as Item;
      if (outcome.outcome === "conflict") written.conflicts.push(line);
      if (outcome.outcome !== "applied") continue;
      written[posting.kind === "opening" ? "users" : posting.kind === "history" ? "history" : "paid"]++;
      written.points += outcome.point ?? 0;
    }
    items = items.filter((_, index) => outcomes[index]?.outcome === "deferred");
  }
  return written;
}

function itemsOf(page: Staged[], actor: string | undefined): Item[] {
  const items: Item[] = [];
  let opening: Opening | undefined;
  for (const row of page) {
    const { line, type, userId } = row;
    if (type === "IMPORT") {
      if (opening?.userId !== userId) {
        opening = { userId, lasting: undefined, dated: [] };
        items.push({ line, posting: { kind: "opening", opening, actor } });
      }
      addTo(opening, row);
    } else if (type === "HISTORY")
      items.push({ line, posting: { kind: "history", line: historyOf(row), actor } });
    else items.push({ line, posting: postingOfPaid(row, actor) });
  }
  return items;
}

function historyOf(row: Staged): HistoryLine {
  const { key, isFirst, userId, points, time, reqId, orderNo, note, terms } = row as Staged & HistoryLine;
  const statementTitle = terms ? JSON.parse(terms) : undefined;
  return { key, isFirst, userId, points, time, reqId: reqId ?? undefined, orderNo, note, statementTitle };
}

function postingOfPaid(
  { type, userId, reqId, hasReqId, terms, orderNo, note, time, points }: Staged,
  actor: string | undefined,
): Posting {
  const event: Earning = Object.assign(JSON.parse(terms), {
    type,
    userId,
    reqId,
    orderNo: orderNo ?? undefined,
    note: note ?? undefined,
    occurredAt: time ?? undefined,
  });
  return { kind: "event", event, bytes: NO_MESSAGE, via: "queue", actor, paid: { points, hasReqId } };
}
