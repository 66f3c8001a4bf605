import { EARNING_TYPES } from "@points-ledger/events";
import type { RulesView } from "@points-ledger/inquiry";
import { conditionSchemas, type Multiple, PERIODS, type Rate, type Rule } from "@points-ledger/rules";
import * as z from "zod";
import { text, time, whole } from "./common.js";

/** An answer drops any key that its schema lacks, so the compiler is made to ask for the optional ones too. */
type EveryKeyOf<Value> = Record<keyof Value, z.ZodType>;

const conditions = z.object(conditionSchemas("parsed")).partial().meta({ id: "Conditions" });

const rule = z
  .object({
    name: z.string(),
    title: z.object({ en: z.string(), zh: z.string() }).optional(),
    on: z.enum(EARNING_TYPES),
    when: conditions.optional(),
    unless: conditions.optional(),
    earn: z.union([
      z.object({
        points: z.string(),
        perAmount: z.string().optional(),
        perKwh: z.string().optional(),
      } satisfies EveryKeyOf<Rate>),
      z.object({ times: z.string(), of: z.array(z.string()) } satisfies EveryKeyOf<Multiple>),
    ]),
    oncePer: z.enum(PERIODS).optional(),
    dailyCap: whole.optional(),
    monthlyCap: whole.optional(),
    lifetimeCap: whole.optional(),
    budget: whole.optional(),
    usableAfter: z.object({ count: whole, unit: z.enum(["hours", "days", "months", "years"]) }).optional(),
    expiresAtEndOf: z.enum(["month", "year"]).optional(),
    expiresAfter: z.object({ count: whole, unit: z.enum(["days", "months", "years"]) }).optional(),
  } satisfies EveryKeyOf<Rule>)
  .meta({ id: "Rule" }) satisfies z.ZodType<Rule>;

export const rules = z
  .object({
    version: whole.describe("0 for the defaults, which have no author or time"),
    author: text,
    createTime: time.nullable(),
    payMethods: z.array(z.string()),
    actions: z.array(z.string()).optional(),
    rules: z.array(rule),
    source: z.string().describe("The YAML file"),
  } satisfies EveryKeyOf<RulesView>)
  .meta({ id: "Rules", description: "The rules in force" });
