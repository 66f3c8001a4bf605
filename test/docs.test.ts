import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { eventSchemas } from "@points-ledger/events";
import { TROUBLES } from "@points-ledger/health";
import { parseDraft } from "@points-ledger/rules";
import { settingSchemas, TOKEN_ROLES } from "@points-ledger/runtime";
import { callPoints } from "@points-ledger/test-kit/call-points";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "..");
const read = (path) => readFileSync(join(root, path), "utf8");
const codeIn = (cell) => [...cell.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
const pages = [
  "README.md",
  "README.zh-CN.md",
  "CHANGELOG.md",
  ...readdirSync(join(root, "docs"), { recursive: true }).flatMap((name) =>
    name.endsWith(".md") ? `docs/${name}` : [],
  ),
];

/** The body rows of a page's first table, as cells. */
function firstTable(path) {
  const rows = /(^\|.*\n)+/m.exec(read(path))[0].trim().split("\n").slice(2);
  return rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

test("the reference has every setting, with its default", () => {
  const documented = firstTable("docs/reference/settings.md").map(([name, fallback]) => {
    const [setting] = codeIn(name);
    const written = codeIn(fallback)[0];
    return [setting, written ? settingSchemas[setting].parse(written) : fallback];
  });
  const real = Object.entries(settingSchemas).map(([setting, schema]) => {
    const unset = schema.safeParse(undefined);
    return [setting, unset.success ? (unset.data ?? "none") : "required"];
  });
  expect(documented).toEqual(real);
});

test("the reference has every event type, with its fields", () => {
  const schemas = eventSchemas("UTC");
  const rows = firstTable("docs/reference/events.md").map((cells) => cells.map(codeIn));
  expect(rows.map(([[type]]) => type)).toEqual(Object.keys(schemas));
  for (const [[type], required, optional] of rows) {
    const fields = Object.entries(schemas[type].shape);
    const common = required.includes("userId") ? ["occurredAt", "deliverAt", "orderNo", "note"] : [];
    expect(new Set(["reqId", "type", ...required, ...optional, ...common])).toEqual(
      new Set(fields.map(([name]) => name)),
    );
    expect(new Set(["reqId", "type", ...required])).toEqual(
      new Set(fields.flatMap(([name, field]) => (field.safeParse(undefined).success ? [] : name))),
    );
  }
});

test("the reference has every command, and the manual uses no option that a command lacks", async () => {
  async function commandsUnder(path) {
    const [usage, subcommands] = (await callPoints([...path, "--help"], {})).stdout.split("\nCommands:\n");
    const options = [...usage.matchAll(/^ {2}(--[\w-]+)/gm)].map(([, option]) => option);
    // The manual leaves the options to `--help`, so each must be explained there.
    expect(usage.match(/^ {2}--[\w-]+( [<[].*?[>\]])? *$(?!\n {3})/gm)).toBeNull();
    const own = [[path.join(" "), options]];
    if (!subcommands) return own;
    const names = [...subcommands.matchAll(/^ {2}(?!help)([\w-]+)/gm)].map(([, name]) => name);
    const under = (await Promise.all(names.map((name) => commandsUnder([...path, name])))).flat();
    // A group that has options is a command too.
    return path.length > 0 && options.length > 0 ? [...own, ...under] : under;
  }
  const commands = new Map(await commandsUnder([]));
  const documented = firstTable("docs/reference/commands.md").flatMap(([names]) => codeIn(names));
  expect(documented.sort()).toEqual([...commands.keys()].sort());

  const manual = pages.filter((page) => page !== "CHANGELOG.md").map(read);
  const call = new RegExp(`points (${documented.reverse().join("|")}) ((?:\\\\\n|[^\`\n|&>])*)`, "g");
  const used = [...manual.join("\n").matchAll(call)].flatMap(([, command, rest]) =>
    (rest.match(/--[\w-]+/g) ?? []).map((option) => [command, option]),
  );
  expect(used).toContainEqual(["reconcile", "--ignore"]);
  expect(used.filter(([command, option]) => !commands.get(command).includes(option))).toEqual([]);

  // These pages name the options of other programs, and `--raw` is mysql's.
  const aboutPoints = pages.filter((page) => !/CHANGELOG|drill|performance|tested/.test(page)).map(read);
  const alone = aboutPoints.join("\n").match(/(?<=`)--[\w-]+/g);
  const known = ["--help", "--raw", ...[...commands.values()].flat()];
  expect(alone).toContain("--based-on");
  expect(alone.filter((option) => !known.includes(option))).toEqual([]);
});

test("the rules in the manual and the example are valid", () => {
  expect(parseDraft(/```yaml\n(.*?)```/s.exec(read("docs/rules.md"))[1]).rules).toHaveLength(2);
  expect(parseDraft(read("examples/rules.yaml")).rules).not.toEqual([]);
});

test.each(["docs/runbook.md", "docs/runbook.zh-CN.md"])("%s answers every alert of a trouble", (page) => {
  const titles = Object.values(TROUBLES).map(({ title }) => title);
  expect(titles.filter((title) => !read(page).includes(title))).toEqual([]);
});

function anchorsOf(path) {
  const prose = read(path).replace(/```.*?```/gs, "");
  return [...prose.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

/** What a translation must share with its original. */
function skeletonOf(page) {
  const FENCED = /^ *```.*?^ *```/gms;
  const prose = read(page).replace(FENCED, "");
  // Headings are translated, so a link is compared by its heading's place in the page.
  function placeOf([, file, anchor]) {
    const target = file ? join(dirname(page), file) : page;
    return `${target.replace(".zh-CN", "")} ${anchor && anchorsOf(target).indexOf(anchor)}`;
  }
  return {
    headings: prose.match(/^#+ /gm),
    tableRows: prose.match(/(^\|.*\n)+/gm)?.map((table) => table.split("\n").length),
    listItems: prose.match(/^(-|\d+\.) /gm),
    codeBlocks: read(page)
      .match(FENCED)
      ?.map((block) => block.replace(/(^| +)(#|\/\/) .*/gm, "")),
    names: new Set(codeIn(prose)),
    links: new Set([...prose.matchAll(/\]\(([^)#]*)(?:#([^)]*))?\)/g)].map(placeOf)),
  };
}

test.each(pages.filter((page) => page.endsWith(".zh-CN.md")))("%s is in step with the English", (page) => {
  expect(skeletonOf(page)).toEqual(skeletonOf(page.replace(".zh-CN", "")));
});

test("the package has every file that its README links to", () => {
  const { files } = JSON.parse(read("package.json"));
  const links = [...read("README.md").matchAll(/\]\((?!https?:|#|README|LICENSE)([^)#]*)/g)].map(
    ([, to]) => to,
  );
  expect(links.filter((to) => !files.includes(to.split("/")[0]))).toEqual([]);
});

test("the example settings name every role of a token", () => {
  expect(/The roles are (.*)\./.exec(read(".env.example"))[1].split(/, | and /)).toEqual(TOKEN_ROLES);
});

test.each([
  ".env.example",
  "docker-compose.yml",
  "deploy/kubernetes/kustomization.yaml",
  "examples/going-back.sql",
  "apps/cli/src/commands/erase.ts",
  "packages/postgres/src/privileges.ts",
])("the pages that %s sends its reader to exist", (file) => {
  const named = read(file).match(/docs\/[\w/-]+\.md/g);
  expect(named.filter((page) => !pages.includes(page))).toEqual([]);
});

test("the README leads to every page", () => {
  expect(
    pages.filter((page) => page.startsWith("docs/") && !read("README.md").includes(`](${page})`)),
  ).toEqual([]);
});

test.each(pages)("every link, heading and source file that %s names exists", (page) => {
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  const named = codeIn(read(page).replace(/```.*?```/gs, "")).filter((code) =>
    /^(packages|apps|tools|test|deploy|examples)\/[\w./-]+$/.test(code),
  );
  expect([...broken.map(([link]) => link), ...named.filter((path) => !existsSync(join(root, path)))]).toEqual(
    [],
  );
});
