import type * as z from "zod";

/** Every field that one of these object schemas has. */
export function fieldsOf(schemas: z.ZodType[]): Set<string> {
  return new Set(schemas.flatMap((schema) => Object.keys((schema as z.ZodObject).shape)));
}
