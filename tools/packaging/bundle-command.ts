// Builds `points` as a few files, because Node takes most of a second to find and load it as a thousand.
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { licencesOf, onlyWhatIsUsed } from "./bundling.js";
import { CHECKOUT } from "./run.js";

/**
 * Whatever speaks a protocol or checks a token, since users must be able to update it. Then msgpackr, which has a
 * native part, and pino, which fastify would load a second time.
 */
const LEFT_OUT = [
  "amqplib",
  "ioredis",
  "mysql2",
  "nodemailer",
  "pg",
  "redlock",
  "fastify",
  "@fastify/static",
  "jose",
  "msgpackr",
  "pino",
];

const outdir = join(CHECKOUT, "apps/cli/dist");
await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: CHECKOUT,
  entryPoints: ["apps/cli/src/main.ts"],
  outdir,
  bundle: true,
  splitting: true,
  platform: "node",
  format: "esm",
  target: "node20.19",
  // Inlined CommonJS requires Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  plugins: [onlyWhatIsUsed((library) => !LEFT_OUT.includes(library))],
  metafile: true,
});
await writeFile(join(outdir, "THIRD-PARTY-LICENSES"), await licencesOf(Object.keys(metafile.inputs)));
