import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");
const manifestOf = (folder: string) => JSON.parse(read(join(folder, "package.json")));

const WORKSPACES = ["packages", "apps"].flatMap((parent) =>
  readdirSync(join(ROOT, parent), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `${parent}/${name}`),
);
const FOLDER_BY_NAME = new Map<string, string>(WORKSPACES.map((folder) => [manifestOf(folder).name, folder]));
const workspaceOf = (path: string): string | undefined =>
  WORKSPACES.find((folder) => `${path}/`.startsWith(`${folder}/`));

interface Import {
  file: string;
  /** The package's name, unless the import is relative. */
  name?: string;
  /** A path from the root for our own code, and the package's name for other people's. */
  target: string;
  typeOnly: boolean;
}

/** What ships: neither tests nor their support. */
function sourcesIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => /\.tsx?$/.test(file) && !/\.test\.|(^|\/)testing\//.test(file))
    .map((file) => join(folder, file));
}

/** Biome has formatted every file, so a pattern finds them all. */
const STATEMENT = /^(?:import|export)( type)? (?:[^;"]*? from )?"([^"]+)";|\bimport\("([^"]+)"\)/gm;

function importsOf(file: string): Import[] {
  return [...read(file).matchAll(STATEMENT)].map(([, type, stated, dynamic]) => {
    const specifier = String(stated ?? dynamic);
    const typeOnly = type !== undefined;
    if (specifier.startsWith(".")) return { file, target: join(dirname(file), specifier), typeOnly };
    const name = String(/^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0]);
    return { file, name, target: FOLDER_BY_NAME.get(name) ?? name, typeOnly };
  });
}

const IMPORTS = [...WORKSPACES.map((folder) => `${folder}/src`), "examples"]
  .flatMap(sourcesIn)
  .flatMap(importsOf);
const { dependencies, bundleDependencies } = manifestOf(".");

const staysHome = ({ file, target }: Import): boolean => workspaceOf(target) === workspaceOf(file);
const isOneOf = (pattern: RegExp) => (found: Import) => pattern.test(found.target);
const isNoneOf = (pattern: RegExp) => (found: Import) => !pattern.test(found.target);

test.each<[rule: string, files: RegExp, allowed: (found: Import) => boolean]>([
  ["packages never import apps", /^packages\//, isNoneOf(/^apps\//)],
  [
    "only the CLI imports other apps",
    /^apps\/(?!cli\/)/,
    (found) => staysHome(found) || !found.target.startsWith("apps/"),
  ],
  [
    "retry, and all else that the producer loads, knows no ledger",
    /^packages\/(?!balance|rules|ledger|reports|intake|inquiry|words)/,
    isNoneOf(/^packages\/(balance|rules|ledger|reports|intake|inquiry|words)/),
  ],
  [
    "the ledger knows neither retry nor the packages built on it",
    /^packages\/ledger\//,
    isNoneOf(/^packages\/(retry|reports|intake|inquiry|words)/),
  ],
  [
    "only what people ask goes through inquiry",
    /^(packages\/(?!inquiry)|apps\/(retry-job|consumer|scheduler)\/)/,
    isNoneOf(/^packages\/inquiry/),
  ],
  [
    "words loads nothing but itself, so a browser can run it",
    /^packages\/words\//,
    (found) => found.typeOnly || staysHome(found),
  ],
  [
    "events does no I/O",
    /^packages\/events\//,
    isOneOf(/^(packages\/events\/.*|big\.js|lossless-json|luxon|zod|node:crypto)$/),
  ],
  ["the rule stands alone", /^packages\/balance\//, isOneOf(/^(packages\/balance\/.*|msgpackr)$/)],
  [
    "the earning rules know only events",
    /^packages\/rules\//,
    isOneOf(/^(packages\/rules\/.*|packages\/events|big\.js|luxon|yaml|zod)$/),
  ],
  [
    "the ledger's decisions are pure",
    /^packages\/ledger\/src\/(decide\/|older\/(details|refunds)\.)/,
    isOneOf(
      /^(packages\/ledger\/src\/(decide\/|older\/(details|refunds)\.).*|packages\/(balance|rules|events)|big\.js|msgpackr)$/,
    ),
  ],
  [
    "a relative import stays in its workspace",
    /^(packages|apps)\//,
    (found) => !!found.name || staysHome(found),
  ],
  [
    "each workspace declares the workspaces that it imports",
    /^(packages|apps)\//,
    ({ file, name = "" }) => {
      const manifest = manifestOf(String(workspaceOf(file)));
      return !FOLDER_BY_NAME.has(name) || name in { ...manifest.dependencies, ...manifest.devDependencies };
    },
  ],
  [
    "the root package brings along whatever the server's code loads",
    /^(packages|apps(?!\/console))\//,
    ({ name, typeOnly }) =>
      !name ||
      typeOnly ||
      isBuiltin(name) ||
      (FOLDER_BY_NAME.has(name) ? bundleDependencies.includes(name) : name in dependencies),
  ],
  ["examples use only the public package", /^examples\//, isNoneOf(/^(packages|apps|tools|test)\//)],
])("%s", (_rule, files, allowed) => {
  const governed = IMPORTS.filter(({ file }) => files.test(file));
  expect(governed).not.toEqual([]);
  expect(governed.filter((found) => !allowed(found))).toEqual([]);
});

test("inquiry only reads", () => {
  const writes = /\b(INSERT INTO|DELETE FROM|UPDATE \w+ (AS|SET))\b|\borm\s*\.(insert|update|delete)\(/;
  expect(sourcesIn("packages/reports/src").some((file) => writes.test(read(file)))).toBe(true);
  expect(sourcesIn("packages/inquiry/src").filter((file) => writes.test(read(file)))).toEqual([]);
});

test("a package that knows no ledger names none of its tables", () => {
  const tables = [...read("packages/ledger/src/schema.ts").matchAll(/pgTable\(\s*"(\w+)"/g)].map(
    ([, name]) => name,
  );
  const named = new RegExp(`\\b(${tables.join("|")})\\b`);
  const files = ["retry", "health", "outbox", "producer", "broker", "runtime"].flatMap((name) =>
    sourcesIn(`packages/${name}/src`),
  );
  expect(tables).toContain("points_change_record");
  expect(files.filter((file) => named.test(read(file)))).toEqual([]);
});

test("the ledger's SQL is not handed to a package that knows no ledger", () => {
  const files = WORKSPACES.flatMap((folder) => sourcesIn(`${folder}/src`));
  const users = files.filter((file) => /\binLedger\b/.test(read(file)));
  expect(new Set(users.map(workspaceOf))).toEqual(new Set(["packages/ledger", "packages/inquiry"]));
  // It is only ever written into a statement, never passed on.
  expect(
    users.filter((file) => /[(,] ?inLedger[,)]/.test(read(file).replace(/^import[^;]*;/gm, ""))),
  ).toEqual([]);
});

test("the ledger's decisions and rules read no clock, dice or environment", () => {
  const files = ["packages/balance/src", "packages/rules/src", "packages/ledger/src/decide"].flatMap(
    sourcesIn,
  );
  const impure = /Date\.now|new Date\(\)|DateTime\.(now|local|utc)\(\)|Math\.random|\bprocess\.\w|\bawait\b/;
  expect(files).not.toEqual([]);
  expect(files.filter((file) => impure.test(read(file)))).toEqual([]);
});
