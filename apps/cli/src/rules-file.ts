import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { MOST_RULES_BYTES } from "@points-ledger/ledger";
import { InvalidRulesError, parseDraft, type Rules } from "@points-ledger/rules";
import { describeError, UsageError } from "@points-ledger/runtime";
import { listMistakes } from "@points-ledger/words";

/** `-` is standard input. */
export async function readRules(file: string): Promise<{ source: string; rules: Rules }> {
  const bytes = await buffer(
    file === "-" ? process.stdin : createReadStream(file, { end: MOST_RULES_BYTES }),
  ).catch((error) => {
    throw new UsageError(`cannot read ${file}: ${describeError(error)}`);
  });
  if (bytes.length > MOST_RULES_BYTES) throw new Error(`${file} is over the limit of 1 MiB`);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${file} is not UTF-8 text: save it as UTF-8`);
  const source = new TextDecoder().decode(bytes);
  try {
    return { source, rules: parseDraft(source) };
  } catch (error) {
    if (!(error instanceof InvalidRulesError)) throw error;
    throw new Error(
      listMistakes(error.mistakes)
        .map((line) => `${file}, ${line}`)
        .join("\n"),
    );
  }
}
