import { EARNING_TYPES } from "@points-ledger/events";
import * as z from "zod";
import { conditionSchemas } from "./conditions.js";
import { asMessage } from "./faults.js";
import {
  decimal,
  divisor,
  lifetime,
  mapping,
  name,
  names,
  oneOf,
  payMethods,
  points,
  title,
  wait,
} from "./file-values.js";
import { PERIODS, type Rule, type WrittenRule, type WrittenRules } from "./rule.js";

const conditions = mapping(conditionSchemas("written")).partial();

const earn = mapping({
  points: decimal,
  perAmount: divisor,
  perKwh: divisor,
  times: divisor,
  of: names(name),
})
  .partial()
  .transform((given, context) => {
    const [required, excluded] =
      "times" in given || "of" in given
        ? [
            ["times", "of"],
            ["points", "perAmount", "perKwh"],
          ]
        : [["points"], []];
    const refuse = (key: string, message: string): number =>
      context.issues.push({ code: "custom", input: given, path: [key], message });
    const clash = excluded.find((key) => key in given);
    if (clash) refuse(clash, asMessage({ kind: "cannot_stand_beside", keys: ["times", "of"] }));
    else for (const key of required) if (!(key in given)) refuse(key, asMessage("required"));
    return given as Rule["earn"];
  });

const rule = mapping({
  name,
  title: title.optional(),
  on: oneOf(EARNING_TYPES),
  when: conditions.optional(),
  unless: conditions.optional(),
  earn,
  oncePer: oneOf(PERIODS).optional(),
  dailyCap: points.optional(),
  monthlyCap: points.optional(),
  lifetimeCap: points.optional(),
  budget: points.optional(),
  usableAfter: wait.optional(),
  expiresAfter: lifetime.optional(),
  expiresAtEndOf: oneOf(["month", "year"]).optional(),
} satisfies Record<keyof Rule, z.ZodType>) satisfies z.ZodType<WrittenRule>;

export const rulesFile: z.ZodType<WrittenRules> = mapping({
  payMethods,
  actions: names(name).optional(),
  rules: z.array(rule, asMessage("not_rules")),
});
