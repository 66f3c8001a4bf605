import { viewRules, viewVersion, warningsAbout } from "@points-ledger/inquiry";
import {
  applyRules,
  budgetsOf,
  givenByRule,
  rulesCacheOf,
  rulesVersion,
  rulesVersions,
} from "@points-ledger/ledger";
import { recentStations } from "@points-ledger/reports";
import { type Fault, InvalidRulesError, parseDraft, type Warning } from "@points-ledger/rules";
import { changesBetween, describeMistake, describeWarning } from "@points-ledger/words";
import * as z from "zod";
import { source, takesDraft } from "../drafts.js";
import { ApiError } from "../errors.js";
import type { Routes } from "../parts.js";
import { errors, next, page, tagged, text, whole } from "../schemas/common.js";
import { rules } from "../schemas/rules.js";

const heading = rules.pick({ version: true, author: true, createTime: true }).meta({ id: "RulesVersion" });
const draft = rules.omit({ version: true, author: true, createTime: true, source: true });
const changes = z.array(z.string()).describe("In English, in the manner of a diff");
const applied = z.object({ version: whole, changes });

const budget = z
  .object({ rule: z.string(), budget: whole, given: whole.describe("Less what refunds have taken back") })
  .meta({ id: "Budget" });

const checked = z
  .object({
    against: whole.describe("The version in force"),
    mistakes: z.array(
      z.object({
        line: whole,
        message: z.string().describe("In English"),
        key: text,
        path: z.array(z.union([z.string(), whole])).describe("From the top of the file to the key"),
        fault: tagged<Fault>("Fault", "What is wrong with the key, as data"),
      }),
    ),
    warnings: z
      .array(
        z.object({
          rule: z.string(),
          message: z.string().describe("In English"),
          warning: tagged<Warning>("Warning", "The same, as data"),
        }),
      )
      .describe("What can never pay, stops at once, or starts counting again. None of it prevents applying"),
    changes,
    draft: draft.nullable().describe("What the file means. Null if it has mistakes"),
  })
  .meta({ id: "RulesCheck", description: "The file's mistakes, or else what it would change" });

export const ruleRoutes: Routes = async (app, { parts: { db, clock, settings } }) => {
  const tags = ["rules"];

  app.get(
    "/rules",
    {
      schema: {
        operationId: "getRules",
        tags,
        summary: "What events earn",
        response: { 200: rules, ...errors },
      },
    },
    async () => viewRules(await rulesCacheOf(db).inForce(db)),
  );

  app.get(
    "/rules/budgets",
    {
      schema: {
        operationId: "getBudgets",
        tags,
        summary: "How much of each budget in force has been given",
        response: { 200: z.object({ budgets: z.array(budget) }).describe("The budgets"), ...errors },
      },
    },
    async () => ({ budgets: await budgetsOf(db) }),
  );

  app.get(
    "/rules/totals",
    {
      schema: {
        operationId: "getRuleTotals",
        tags,
        summary: "What each rule has ever given",
        response: {
          200: z.object({ totals: z.array(budget.omit({ budget: true })) }).describe("The totals"),
          ...errors,
        },
      },
    },
    async () => ({ totals: [...(await givenByRule(db))].map(([rule, given]) => ({ rule, given })) }),
  );

  app.get(
    "/rules/stations",
    {
      schema: {
        operationId: "listStations",
        tags,
        summary: "The stations at which points have been earned lately",
        response: { 200: z.object({ stations: z.array(z.string()) }).describe("Their ids"), ...errors },
      },
    },
    async () => ({ stations: await recentStations(db) }),
  );

  app.get(
    "/rules/versions",
    {
      schema: {
        operationId: "listRulesVersions",
        tags,
        summary: "Every version of the rules, newest first",
        querystring: page,
        response: { 200: z.object({ versions: z.array(heading), next }).describe("A page"), ...errors },
      },
    },
    async ({ query: { limit, before } }) => {
      const versions = (await rulesVersions(db, limit, before)).map(viewVersion);
      // The last of all is version 0.
      return { versions, next: versions.at(-1)?.version || null };
    },
  );

  app.get(
    "/rules/versions/:version",
    {
      schema: {
        operationId: "getRulesVersion",
        tags,
        summary: "One version of the rules",
        params: z.object({
          version: z.coerce.number().int().describe("Below 0 for the file of a correction"),
        }),
        response: { 200: rules, ...errors },
      },
    },
    async ({ params: { version } }) => {
      const stored = await rulesVersion(db, version);
      if (!stored) throw new ApiError("not_found", `there is no version ${version} of the rules`);
      return viewRules(stored);
    },
  );

  app.post(
    "/rules/check",
    {
      ...takesDraft,
      schema: {
        operationId: "checkRules",
        tags,
        summary: "Check a draft",
        description: "Needs the role `programme`. A file with mistakes answers 200 too. Nothing is stored.",
        body: z.strictObject({ source }),
        response: { 200: checked, ...errors },
      },
    },
    async ({ body }) => {
      const { version: against, rules } = await rulesCacheOf(db).inForce(db);
      try {
        const draft = parseDraft(body.source);
        const warnings = (await warningsAbout(db, draft, clock(), settings.TIME_ZONE)).map((warning) => ({
          rule: warning.rule,
          message: describeWarning(warning),
          warning,
        }));
        return { against, mistakes: [], warnings, changes: changesBetween(rules, draft), draft };
      } catch (error) {
        if (!(error instanceof InvalidRulesError)) throw error;
        const mistakes = error.mistakes.map((mistake) => ({ ...mistake, message: describeMistake(mistake) }));
        return { against, mistakes, warnings: [], changes: [], draft: null };
      }
    },
  );

  app.post(
    "/rules",
    {
      ...takesDraft,
      schema: {
        operationId: "applyRules",
        tags,
        summary: "Put a file in force",
        description:
          "Needs the role `programme`. The token's name is recorded as the author. A file with mistakes answers " +
          "400 `invalid`. If `basedOn` is no longer in force it answers 409 `conflict`, and nothing changes.",
        body: z.strictObject({
          source,
          basedOn: z.int().min(0).describe("The version that was in force when editing began"),
        }),
        response: {
          200: applied.describe("This very file was in force already"),
          201: applied.describe("A new version is in force"),
          ...errors,
        },
      },
    },
    async ({ body: { source, basedOn }, caller }, reply) => {
      const { outcome, before, after } = await applyRules(db, source, {
        author: caller.name,
        now: clock(),
        basedOn,
      });
      if (outcome === "overtaken")
        throw new ApiError(
          "conflict",
          `version ${after.version} is in force, not ${basedOn}: take in its changes, and base the file on it`,
        );
      return reply
        .status(outcome === "applied" ? 201 : 200)
        .send({ version: after.version, changes: changesBetween(before.rules, after.rules) });
    },
  );
};
