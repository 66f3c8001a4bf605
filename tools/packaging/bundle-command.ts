// Builds `points` as a few files, because Node takes most of a second to find and load it as a thousand.
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { licencesOf, onlyWhatIsUsed } from "./bundling.js";
import { CHECKOUT } from "./run.js";

/** Libraries of many files. None that talks to a server or checks a token: users must be able to update those. */
const INLINED = ["drizzle-orm", "yaml", "zod", "prom-client", "@opentelemetry/api", "tdigest", "bintrees"];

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
  plugins: [onlyWhatIsUsed((library) => INLINED.includes(library))],
  metafile: true,
});
await writeFile(join(outdir, "THIRD-PARTY-LICENSES"), await licencesOf(Object.keys(metafile.inputs)));
