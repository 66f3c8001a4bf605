/** Keeps a line of the log under the 16 KB at which container runtimes split it. */
export const REQ_IDS_PER_LINE = 64;

/** So that every reqId can be found in the log, without the cost of a line for each. */
export function* inLines<ReqId>(reqIds: ReqId[]): Generator<ReqId[]> {
  for (let start = 0; start < reqIds.length; start += REQ_IDS_PER_LINE)
    yield reqIds.slice(start, start + REQ_IDS_PER_LINE);
}
