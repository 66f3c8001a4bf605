import { checkEdit, forecastOf } from "@points-ledger/inquiry";
import {
  type ActionKind,
  chooseRows,
  everyRow,
  previewedRows,
  type Request,
  type Selection,
  type Shown,
  savePreview,
  stillAsShown,
  summarizeShown,
  type Taken,
  takeAction,
  takenBefore,
} from "@points-ledger/retry";
import { describeObjection } from "@points-ledger/words";
import { ApiError } from "../errors.js";
import type { Routes } from "../parts.js";
import * as schemas from "../schemas/actions.js";
import { errors } from "../schemas/common.js";
import { rowId } from "../schemas/failures.js";

const SUMMARIES = {
  replay: "Send rows again now, with a fresh count",
  discard: "Give rows up. They are kept, and the discard can be undone",
};
const RECORDED = "Needs the role `operate`. It is recorded under the token's name.";
/** A message of 64 KiB, with its quotes and line breaks escaped. */
const EDIT_BODY_LIMIT = 256 * 1024;

export const actionRoutes: Routes = async (app, { parts }) => {
  const { db, clock, log } = parts;
  const tags = ["failures"];
  const config = { needs: "handleFailures" } as const;

  /** With no selection, all that the preview showed. */
  async function previewed(
    kind: ActionKind,
    selection: Selection | undefined,
    previewId: number,
  ): Promise<Shown[]> {
    const rows = await previewedRows(db, previewId, { kind, selection, now: clock() });
    if (rows) return rows;
    throw new ApiError(
      "no_preview",
      "that throughId is not from a preview of the last 24 hours: preview again",
    );
  }

  async function take(request: Request, rows: Shown[] | AsyncIterable<Shown[]>): Promise<Taken> {
    const taken = await takeAction(db, request, rows);
    log.info(taken, "failures handled");
    return taken;
  }

  /** A confirmation that is sent again, because its answer was lost, finds nothing left to do. It is told what did it. */
  async function withRepeat(taken: Taken, previewId: number | undefined): Promise<Taken> {
    if (taken.rows > 0 || previewId === undefined) return taken;
    return { ...taken, repeatOf: await takenBefore(db, { kind: taken.action, by: taken.by, previewId }) };
  }

  app.post(
    "/failures/preview",
    {
      config: { needs: "read" },
      schema: {
        operationId: "previewAction",
        tags,
        summary: "What an action would touch, and what the ledger says of it. Changes no failure",
        body: schemas.previewRequest,
        response: { 200: schemas.preview, ...errors },
      },
    },
    async ({ body, caller }) => {
      const { action } = body;
      const selection = schemas.selectionIn(body);
      const { rows, more } =
        body.throughId === undefined
          ? await chooseRows(db, action, selection as Selection)
          : { rows: await stillAsShown(db, await previewed(action, selection, body.throughId)), more: false };
      // One after another, so that a preview keeps only one of PostgreSQL's cores busy.
      const throughId = await savePreview(db, selection ?? {}, rows, { by: caller.principal, now: clock() });
      const summary = await summarizeShown(db, rows);
      const forecast = await forecastOf(parts, rows);
      return { action, throughId, ...summary, more, forecast };
    },
  );

  for (const kind of ["replay", "discard"] as const) {
    app.post(
      `/failures/${kind}`,
      {
        config,
        schema: {
          operationId: `${kind}Failures`,
          tags,
          summary: SUMMARIES[kind],
          description: RECORDED,
          body: schemas.actionRequest,
          response: { 200: schemas.taken, ...errors },
        },
      },
      async ({ body, caller }) => {
        const selection = schemas.selectionIn(body);
        const shown =
          body.throughId === undefined ? undefined : await previewed(kind, selection, body.throughId);
        const request = { kind, by: caller.name, note: body.note, now: clock() };
        if (!body.ids)
          return withRepeat(
            await take(request, shown ?? everyRow(db, kind, selection as Selection)),
            body.throughId,
          );
        const rows = shown ?? (await chooseRows(db, kind, selection as Selection)).rows;
        const isWhole = rows.length === new Set(body.ids).size;
        const taken = isWhole && (await take({ ...request, allOrNone: true }, rows));
        if (taken && taken.rows > 0) return taken;
        throw new ApiError(
          "not_open",
          `some of those ids name no row to ${kind}, or one that has changed since the preview, so nothing was changed`,
        );
      },
    );
  }

  app.post(
    "/failures/undo",
    {
      config,
      schema: {
        operationId: "undoDiscard",
        tags,
        summary: "Put the rows of one discard, or some of them, back where they were",
        description: RECORDED,
        body: schemas.undoRequest,
        response: { 200: schemas.taken, ...errors },
      },
    },
    async ({ body: { discardId, ids, throughId, note }, caller }) => {
      const rows =
        throughId === undefined
          ? everyRow(db, "undo", { discardId, ids })
          : await previewed("undo", { discardId, ids }, throughId);
      const taken = await take({ kind: "undo", discardId, by: caller.name, note, now: clock() }, rows);
      if (taken.rows + taken.leftAlone > 0) return withRepeat(taken, throughId);
      throw new ApiError("not_open", `action ${discardId} is no discard with rows to put back`);
    },
  );

  app.post(
    "/failures/:id/edit/preview",
    {
      config,
      bodyLimit: EDIT_BODY_LIMIT,
      schema: {
        operationId: "previewEdit",
        tags,
        summary:
          "Whether a corrected message may be sent, and what the ledger would make of it. Changes no failure",
        params: rowId,
        body: schemas.editRequest.pick({ content: true }),
        response: { 200: schemas.editPreview, ...errors },
      },
    },
    async ({ params: { id }, body, caller }) => {
      const check = await checkEdit(parts, id, Buffer.from(body.content));
      if (check.kind === "objection") return { ...check, message: describeObjection(check.objection) };
      const throughId = await savePreview(db, { ids: [id] }, [check.row], {
        by: caller.principal,
        now: clock(),
      });
      return {
        kind: check.kind,
        throughId,
        userId: check.labels.userId ?? null,
        verdict: check.verdict ?? null,
      };
    },
  );

  app.post(
    "/failures/:id/edit",
    {
      config,
      bodyLimit: EDIT_BODY_LIMIT,
      schema: {
        operationId: "editFailure",
        tags,
        summary: "Send a corrected message in place of a row's. The row is kept, and closed for good",
        description: RECORDED,
        params: rowId,
        body: schemas.editRequest,
        response: { 200: schemas.taken, ...errors },
      },
    },
    async ({ params: { id }, body: { content, note, throughId }, caller: { name: by } }) => {
      const shown = throughId === undefined ? undefined : await previewed("edit", { ids: [id] }, throughId);
      /** Whatever stands in the way, it may be that this very edit has closed the row. */
      async function unlessRepeated(refusal: ApiError): Promise<Taken> {
        const repeatOf =
          throughId !== undefined &&
          shown?.length === 1 &&
          (await takenBefore(db, { kind: "edit", by, previewId: throughId, content }));
        if (!repeatOf) throw refusal;
        return {
          id: null,
          action: "edit",
          by,
          time: new Date(clock()).toISOString(),
          rows: 0,
          leftAlone: 1,
          repeatOf,
        };
      }
      const check = await checkEdit(parts, id, Buffer.from(content));
      if (check.kind === "objection") {
        const { objection } = check;
        return unlessRepeated(
          new ApiError(objection.kind === "not_open" ? "not_open" : "refused", describeObjection(objection)),
        );
      }
      const { bytes, labels, row } = check;
      const taken = await take({ kind: "edit", bytes, labels, by, note, now: clock() }, shown ?? [row]);
      if (taken.rows > 0) return taken;
      return unlessRepeated(
        new ApiError("not_open", "the row has changed since the preview, so nothing was changed"),
      );
    },
  );
};
