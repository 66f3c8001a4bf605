export * from "./consumer.js";
export type { QueueReader, QueueView } from "./progress.js";
export * from "./queue.js";
