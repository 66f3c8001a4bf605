import { readdir, readFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import type { Plugin } from "esbuild";
import { CHECKOUT } from "./run.js";

export const packageOf = (specifier: string): string => String(/^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0]);

/** A workspace's index exports more than any one program needs. Declared free of side effects, the rest is left out. */
export function onlyWhatIsUsed(isInlined: (library: string) => boolean): Plugin {
  return {
    name: "only-what-is-used",
    setup(bundler) {
      bundler.onResolve({ filter: /./ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
        // `resolve`, below, comes back through this function.
        if (kind === "entry-point" || pluginData === "resolving") return undefined;
        // Which of a library's own files have side effects is for the library to say.
        if (path.startsWith(".") && importer.includes("node_modules")) return undefined;
        const isOurs = path.startsWith(".") || path.startsWith("@points-ledger/");
        if (isBuiltin(path) || !(isOurs || isInlined(packageOf(path))))
          return { path, external: true, sideEffects: false };
        const found = await bundler.resolve(path, { kind, resolveDir, pluginData: "resolving" });
        return { path: found.path, errors: found.errors, sideEffects: false };
      });
    },
  };
}

/** The licence of each library that one of a bundle's input files belongs to. */
export async function licencesOf(files: string[]): Promise<string> {
  const packages = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  let text = "";
  for (const path of packages) {
    const read = (file: string) => readFile(join(CHECKOUT, path, file), "utf8");
    const { name, license } = JSON.parse(await read("package.json"));
    // drizzle-orm names its licence, and has no file of it.
    const file = (await readdir(join(CHECKOUT, path))).find((file) => /^licen[cs]e/i.test(file));
    if (!file && !license) throw new Error(`${path} has no licence`);
    text += `${name}\n\n${file ? await read(file) : `https://spdx.org/licenses/${license}.html\n`}\n`;
  }
  return text;
}
