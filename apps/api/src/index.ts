export { checkAccessSettings } from "./access/sign-on.js";
export * from "./api.js";
export { openApiDocument } from "./server.js";
