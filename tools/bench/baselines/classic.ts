// The classic design, as a consumer.
import { postClassically } from "./classic-design.js";
import { consumeEach } from "./consume-each.js";

await consumeEach(postClassically);
