// Changes a rules file as text, for the console's forms. It loads only the YAML library, so a browser can run it.
export * from "../days.js";
export * from "../fits.js";
export * from "../spellings.js";
export * from "./changes.js";
export * from "./file.js";
export * from "./merge.js";
export * from "./recipes.js";
export * from "./values.js";
