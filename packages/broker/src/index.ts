export * from "./connection.js";
export * from "./link.js";
export { ACTOR_HEADER } from "./publication.js";
export * from "./publisher.js";
export * from "./queue-watch.js";
export * from "./refusals.js";
export * from "./shadow.js";
export * from "./topology.js";
