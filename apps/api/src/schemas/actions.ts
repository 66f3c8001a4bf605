import { storable } from "@points-ledger/events";
import { type ActionResult, type ActionRow, type Forecast, ROW_OUTCOMES } from "@points-ledger/inquiry";
import { type ActionRecord, LONGEST_NOTE, type Selection, type Taken } from "@points-ledger/retry";
import type { Objection } from "@points-ledger/words";
import * as z from "zod";
import { cause, tagged, text, time, whole } from "./common.js";
import { actionKind, failure, filter, summary } from "./failures.js";

/** The most rows that one request may name by id. To act on more, select them by reason. */
const MOST_IDS = 1_000;

const id = z.int().min(1);
const throughId = z
  .int()
  .min(0)
  .optional()
  .describe("From a preview. Only rows that it showed are touched, and none that has changed since");
const note = z.string().trim().max(LONGEST_NOTE).overwrite(storable).optional().describe("Why");
const discardId = id.describe(
  "A discard's id: its rows that nothing has touched since, or those of them in `ids`",
);
const lastFailure = { lastError: text, cause: cause.nullable() };

/** Strict, because a misspelt field would otherwise widen a discard. */
const choice = z.strictObject({
  ids: z.array(id).min(1).max(MOST_IDS).optional(),
  all: z.literal(true).optional(),
  ...filter.shape,
  discardId: discardId.optional(),
  throughId,
});
type Choice = z.infer<typeof choice>;

const waysIn = ({ ids, reason, errorKey, discardId, all }: Choice): number =>
  [discardId ?? ids, reason, errorKey, all].filter((way) => way !== undefined).length;

const clearChoice = choice.refine(
  (given) =>
    waysIn(given) === 1 ||
    (waysIn(given) === 0 && given.throughId !== undefined && given.status === undefined),
  "name the rows in one way: by ids, reason, errorKey, discardId or all: true, or by a preview's throughId alone",
);

/** Undefined if the request names only a preview. */
export function selectionIn(given: Choice): Selection | undefined {
  const { ids, reason, errorKey, discardId, status } = given;
  return waysIn(given) === 0 ? undefined : { ids, reason, errorKey, discardId, status };
}

const ONE_WAY = "One of `ids`, `reason`, `errorKey`, `discardId` and `all`, or `throughId` alone";
const previewable = z.enum(["replay", "discard", "undo"]);

export const previewRequest = clearChoice
  .safeExtend({ action: previewable })
  .refine(({ action, discardId }) => action !== "undo" || discardId !== undefined, "an undo needs discardId")
  .describe(ONE_WAY);
export const actionRequest = clearChoice.safeExtend({ note }).describe(ONE_WAY);
export const undoRequest = z.strictObject({ discardId, ids: choice.shape.ids, throughId, note });
export const editRequest = z.strictObject({
  content: z.string().describe("The whole corrected message, as text"),
  throughId,
  note,
});

const forecast = z
  .object({
    checked: whole.describe("The oldest rows, up to 200"),
    alreadyApplied: whole,
    wouldWait: whole.describe("Replayed, they would wait for points or for another event"),
    wouldFail: whole.describe("Replayed, they would be invalid, conflicting or refused"),
    example: z.object(lastFailure).nullable(),
  })
  .describe(
    "What the ledger says of the rows now. Null if it could not be asked",
  ) satisfies z.ZodType<Forecast>;

export const preview = summary
  .extend({
    action: previewable,
    throughId: whole,
    more: z.boolean().describe("Over 100,000 rows match, and this preview is of the oldest 100,000"),
    forecast: forecast.nullable(),
  })
  .describe("Pass `throughId` on to the action, within 24 hours");

export const editPreview = z
  .discriminatedUnion("kind", [
    z.object({
      kind: z.literal("objection"),
      objection: tagged<Objection>("Objection", "Why a corrected message is not sent"),
      message: z.string(),
    }),
    z.object({
      kind: z.literal("sendable"),
      throughId: whole,
      userId: text,
      verdict: z.object({ outcome: z.string(), point: whole.optional(), ...lastFailure }).nullable(),
    }),
  ])
  .describe("An objection, or the outcome that the message would have now");

const counts = {
  rows: whole,
  leftAlone: whole.describe("Rows that had changed since the preview, and were not touched"),
};

export const taken = z
  .object({
    id: whole.nullable().describe("Null if no row was touched, and then nothing is recorded"),
    action: actionKind,
    by: z.string(),
    time,
    ...counts,
    repeatOf: whole
      .optional()
      .describe("If you had confirmed this `throughId` already: the id of that action"),
  })
  .describe("Done. `/v1/failures/actions/{action}` tells how it ends") satisfies z.ZodType<Taken>;

export const actionName = z.object({
  action: z
    .union(
      [
        z.string().regex(/^\d{1,15}$/),
        z.iso.datetime({ abort: true }).refine((value) => Date.parse(value) >= 0),
      ],
      "must be an action's id or time",
    )
    .describe("The action's `id` or its `time`"),
});

const record = {
  id: whole,
  action: actionKind,
  by: z.string(),
  note: text,
  time,
  ...counts,
  undoes: whole.nullable().describe("Of an undo: the discard"),
  undoneBy: whole.nullable().describe("Of a discard: its undo"),
  undoable: whole.describe("Of a discard: the rows that an undo would put back"),
  edit: z.object({ originalId: whole, replacementId: whole }).nullable(),
};

export const actionRecord = z
  .object(record)
  .meta({ id: "Action", description: "One thing that a person did" }) satisfies z.ZodType<ActionRecord>;

export const actionResult = z
  .object({
    ...record,
    applied: whole.describe("Taken by the ledger: as an entry, a duplicate, or a task for later"),
    scheduled: whole.describe("Those of `applied` whose `deliverAt` has not come yet"),
    onItsWay: whole,
    failedAgain: whole,
    overtaken: whole.describe("Another action came before they had been sent"),
    discarded: whole,
    restored: whole,
    examples: z.array(failure).describe("The newest few that failed again, as they are now"),
  })
  .meta({ id: "Ending", description: "What came of an action's rows" }) satisfies z.ZodType<ActionResult>;

export const actionRow = z
  .object({
    id: whole.describe("For an edit, the corrected message's row"),
    outcome: z.enum(ROW_OUTCOMES),
    reason: text,
    ...lastFailure,
    reqId: text,
    type: text,
    userId: text,
    point: whole.nullable(),
    amount: text,
    deliverAt: time.nullable().describe("If the ledger holds it as a task for later"),
    since: z.object({ id: whole, action: actionKind }).nullable().describe("The next action on the row"),
  })
  .meta({
    id: "ActionRow",
    description: "The error is the one that it failed with again, or else the one that it had before",
  }) satisfies z.ZodType<ActionRow>;
