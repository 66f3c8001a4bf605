// What a sender may say of the points that it gives or takes by itself. Neither is part of an event's fingerprint.
import * as z from "zod";
import { field, id, storable, tidy } from "./fields.js";
import { isNested } from "./json.js";

/** One text for every reader, or one for each language. */
export type StatementTitle = string | { en: string; zh: string };

export interface Captions {
  statementTitle?: StatementTitle;
  reportCategory?: string;
}

const LONGEST_TITLE = 200;
const EXPECTED = `text of up to ${LONGEST_TITLE} characters, or such texts as {"en":…,"zh":…}`;

/** A title is one line. */
const line = field(EXPECTED, (text) =>
  [...text].length > LONGEST_TITLE ? undefined : storable(text).replace(/\p{Cc}+/gu, " "),
);
const inLanguages = z.object({ en: line.optional(), zh: line.optional() });

const statementTitle: z.ZodType<StatementTitle> = z
  .transform((raw: unknown, context): StatementTitle => {
    const given = isNested(raw) ? inLanguages.safeParse(tidy(raw)).data : { en: line.safeParse(raw).data };
    const { en, zh } = given ?? {};
    const title = en && zh ? { en, zh } : (en ?? zh);
    if (title) return title;
    context.issues.push({ code: "custom", input: raw, message: `must be ${EXPECTED}` });
    return z.NEVER;
  })
  .meta({
    description: `What the user reads in the statement: ${EXPECTED}`,
    type: ["string", "object"],
    properties: { en: { type: "string" }, zh: { type: "string" } },
  });

export const captions = { statementTitle: statementTitle.optional(), reportCategory: id(64).optional() };
