export { checkAlertChannels } from "./alerts/channels.js";
export { startTroubleWatch } from "./alerts/trouble-watch.js";
export * from "./retry-job.js";
