// `npm run pack:producer -- [FOLDER]`: makes the tarball of `points-ledger-producer`, and prints its path.
import { copyFile, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import root from "../../package.json" with { type: "json" };
import { pack } from "./install.js";
import { bundleProducer } from "./producer-bundle.js";
import { copyDeclarations } from "./producer-declarations.js";
import { CHECKOUT } from "./run.js";

const destination = resolve(process.argv[2] ?? ".");
const folder = await mkdtemp(join(tmpdir(), "points-producer-"));
try {
  const dependencies = await bundleProducer(folder);
  const types = await copyDeclarations(folder);
  // `import` and `require` share one copy of the code, so `instanceof InvalidEventError` holds across both.
  await writeFile(join(folder, "index.mjs"), 'export * from "./index.js";\n');
  await writeFile(join(folder, "index.d.mts"), 'export * from "./index.js";\n');
  await writeFile(join(folder, "index.d.ts"), `export * from "${types}";\n`);
  await copyFile(join(CHECKOUT, "LICENSE"), join(folder, "LICENSE"));
  await copyFile(join(CHECKOUT, "packages/producer/README.md"), join(folder, "README.md"));

  const manifest = {
    name: "points-ledger-producer",
    version: root.version,
    description: "Sends events to points-ledger, and keeps those that the broker does not take.",
    license: root.license,
    engines: root.engines,
    type: "commonjs",
    // For tools that do not read `exports`, such as TypeScript 5 under `module: commonjs`.
    main: "./index.js",
    types: "./index.d.ts",
    exports: { ".": { import: "./index.mjs", default: "./index.js" }, "./package.json": "./package.json" },
    dependencies,
  };
  await writeFile(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

  await mkdir(destination, { recursive: true });
  console.log(await pack(folder, destination));
} finally {
  await rm(folder, { recursive: true, force: true });
}
