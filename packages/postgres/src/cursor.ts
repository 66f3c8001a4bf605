import type { Sql } from "./statement.js";

const FETCH_ROWS = 2_000;

/** A query's rows in pages, one query at a time in a transaction. PostgreSQL makes the next page while the caller works on one. */
export async function* pagesOf<Row>(tx: Sql, select: string, values?: unknown[]): AsyncGenerator<Row[]> {
  const fetch = (): Promise<Row[]> => tx.query<Row>(`FETCH ${FETCH_ROWS} FROM pages`);
  await tx.query(`SET LOCAL cursor_tuple_fraction = 1; SET LOCAL statement_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = 0`);
  await tx.query(`DECLARE pages NO SCROLL CURSOR FOR ${select}`, values);
  for (let page = await fetch(); page.length > 0; ) {
    const next = fetch();
    next.catch(() => {});
    // The statement leaves at the next tick, which a caller who never waits would put off.
    await new Promise(setImmediate);
    yield page;
    page = await next;
  }
  await tx.query("CLOSE pages");
}
