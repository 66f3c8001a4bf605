// The program of a simulation's thread. Any message from the API tells it to stop.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { estimate, PeriodTooLongError, type SimulationOptions, simulate } from "@points-ledger/ledger";
import { isFaultOfData, LONG_STATEMENT_MS, openDatabase } from "@points-ledger/postgres";
import { InvalidRulesError, parseDraft } from "@points-ledger/rules";
import { describeError } from "@points-ledger/runtime";
import { listMistakes } from "@points-ledger/words";
import type { ErrorCode } from "../errors.js";
import type { Job, News } from "./simulator.js";

const { url, zone, today, source, estimate: isEstimate, ...period }: Job = workerData;
const port = parentPort as MessagePort;
const tell = (news: News): void => port.postMessage(news);
const stop = new AbortController();
port.once("message", () => stop.abort());

function failureOf(error: unknown): { code: ErrorCode; message: string } {
  if (error instanceof InvalidRulesError)
    return { code: "invalid", message: listMistakes(error.mistakes).join("\n") };
  if (error instanceof PeriodTooLongError) return { code: "refused", message: error.message };
  return { code: isFaultOfData(error) ? "internal" : "unavailable", message: describeError(error) };
}

const db = openDatabase(url, { statementLimitMs: LONG_STATEMENT_MS });
try {
  const draft = parseDraft(source);
  const options: SimulationOptions = {
    signal: stop.signal,
    onProgress: (progress) => tell({ kind: "progress", progress }),
  };
  const simulation = await (isEstimate
    ? estimate(db, draft, period, { zone, today }, options)
    : simulate(db, draft, period, zone, options));
  tell({ kind: "result", simulation });
} catch (error) {
  tell({ kind: "failure", ...failureOf(error) });
}
