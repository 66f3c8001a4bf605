// A rules file in the body of a request.

import { MOST_RULES_BYTES } from "@points-ledger/ledger";
import { InvalidRulesError } from "@points-ledger/rules";
import { listMistakes } from "@points-ledger/words";
import { errorCodes, type FastifyError } from "fastify";
import * as z from "zod";
import { ApiError } from "./errors.js";

const TOO_LARGE = "the rules file is over the limit of 1 MiB";

export const source = z
  .string()
  .refine((text) => Buffer.byteLength(text) <= MOST_RULES_BYTES, TOO_LARGE)
  .refine((text) => !/[\0\p{Cs}]/u.test(text), "must be text, with no NUL or half of a surrogate pair")
  .overwrite((text) => text.replace(/^\uFEFF/, ""))
  .describe("The YAML file");

/** The options of a route whose body holds a `source`. */
export const takesDraft = {
  config: { needs: "changeRules" },
  // JSON may spell one byte as six.
  bodyLimit: 6 * MOST_RULES_BYTES + 1024,
  errorHandler(error: FastifyError): never {
    if (error instanceof errorCodes.FST_ERR_CTP_BODY_TOO_LARGE) throw new ApiError("too_large", TOO_LARGE);
    throw error instanceof InvalidRulesError
      ? new ApiError("invalid", listMistakes(error.mistakes).join("\n"))
      : error;
  },
} as const;
