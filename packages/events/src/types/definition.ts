import type * as z from "zod";
import type { Common } from "./common.js";

/** All that the wire format has to say about one type of event. */
export interface Definition<Event> {
  /** It checks every event, and the API's OpenAPI document is made from it. */
  schema(common: Common): z.ZodType<Event>;
  /**
   * The event's fingerprint: the fields that must be equal for a second copy to be a duplicate and not a conflict.
   * It is stored as JSON, so a field is never renamed or moved.
   */
  terms(event: Event): object;
  /** For a type that earns only once for some real thing, whatever reqId it comes with: that thing's id. */
  businessId?(event: Event): string;
}
