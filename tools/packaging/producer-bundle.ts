import { writeFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import root from "../../package.json" with { type: "json" };
import { licencesOf, onlyWhatIsUsed, packageOf } from "./bundling.js";
import { CHECKOUT } from "./run.js";

/** The only workspaces whose code a service may get. */
const SHARED_CODE = /^packages\/(broker|events|postgres|producer|retry|runtime)\//;
/** The shared workspaces also hold code for the roles. It shows by what it imports. */
const SERVER_LIBRARIES = /^(pino|prom-client|fastify|nodemailer|mysql2|redlock|commander|yaml|node:http)$/;
/** Published only as ES modules, which Jest cannot load by default, so they go into the bundle. */
const INLINED = ["p-limit", "yocto-queue"];

/**
 * Writes `index.js`: as much of the built workspaces as `entry` uses, as one CommonJS file. Gives the
 * dependencies that it needs, and throws if it would hold server code.
 */
export async function bundleProducer(
  folder: string,
  entry = "packages/producer/dist/index.js",
): Promise<Record<string, string>> {
  const { metafile, outputFiles, warnings } = await build({
    absWorkingDir: CHECKOUT,
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    format: "cjs",
    target: "node20.19",
    // Jest cannot run `import()` by default either.
    supported: { "dynamic-import": false },
    plugins: [onlyWhatIsUsed((library) => INLINED.includes(library))],
    metafile: true,
    write: false,
    logLevel: "silent",
  });
  if (warnings.length > 0) {
    throw new Error(warnings.map(({ location, text }) => `${location?.file}: ${text}`).join("\n"));
  }

  const outputs = Object.values(metafile.outputs);
  const files = outputs.flatMap(({ inputs }) => Object.keys(inputs));
  const imported = [...new Set(outputs.flatMap(({ imports }) => imports.map(({ path }) => packageOf(path))))];
  const serverCode = [
    ...files.filter((file) => /^(apps|packages)\//.test(file) && !SHARED_CODE.test(file)),
    ...imported.filter((name) => SERVER_LIBRARIES.test(name)),
  ];
  if (serverCode.length > 0) throw new Error(`The producer reaches server code: ${serverCode.join(", ")}`);

  await writeFile(join(folder, "index.js"), outputFiles.map(({ text }) => text).join(""));
  await writeFile(join(folder, "THIRD-PARTY-LICENSES"), await licencesOf(files));
  const libraries = imported.filter((name) => !isBuiltin(name)).sort();
  return Object.fromEntries(libraries.map((name) => [name, versionOf(name)]));
}

function versionOf(name: string): string {
  const versions: Record<string, string> = root.dependencies;
  const version = versions[name];
  if (!version) throw new Error(`The producer imports ${name}, which package.json does not list`);
  return version;
}
