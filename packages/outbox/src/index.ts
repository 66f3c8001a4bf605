export { readAddresses } from "./address.js";
export { createMySqlOutbox } from "./mysql/migrate.js";
export * from "./relays.js";
export { resendFromOutbox } from "./resend.js";
export { searchOutbox } from "./search.js";
