import type { Samples } from "../measures/sample.js";
import type { ScenarioName } from "../scenarios.js";
import { figureOf } from "../targets.js";
import { rounded } from "./format.js";

const PRODUCT = "points-ledger";
const GROUPS: [title: string, bars: [label: string, scenario: ScenarioName][]][] = [
  [
    "ADD events, 100,000 users",
    [
      [PRODUCT, "add"],
      ["lean design", "lean"],
      ["BullMQ worker", "bullmq"],
      ["classic design", "classic"],
    ],
  ],
  [
    "ADD events, one hot user",
    [
      [PRODUCT, "hot"],
      ["classic design", "classic-hot"],
    ],
  ],
  ["A mix with rules, holds, expiry and refunds", [[PRODUCT, "mix"]]],
];

const [WIDTH, MARGIN, BARS_FROM, LONGEST_BAR, ROW] = [720, 24, 150, 480, 28];

/** An image cannot know the colour of the page around it, so it brings its own background. */
const STYLE = `
  text { font: 14px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
  .title { font-size: 17px } .title, .group { font-weight: 600 } .note { font-size: 12px; fill: #59636e }
  .card { fill: #fff; stroke: #d1d9e0 } .product { fill: #0969da } .baseline { fill: #8c959f }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc } .note { fill: #9198a1 }
    .card { fill: #0d1117; stroke: #3d444d } .product { fill: #4493f8 } .baseline { fill: #656c76 }
  }`;

/** Undefined if no drain was measured. */
export function drainChart(samples: Samples): string | undefined {
  const rateOf = (scenario: ScenarioName) => figureOf(samples, scenario, "perSecond")?.median;
  const fastest = Math.max(
    ...GROUPS.flatMap(([, bars]) => bars.map(([, scenario]) => rateOf(scenario) ?? 0)),
  );
  if (fastest === 0) return undefined;

  const title = "Events committed per second, draining a full queue";
  let y = 36;
  const text = (x: number, content: string, kind?: string) =>
    `<text x="${x}" y="${y}"${kind ? ` class="${kind}"` : ""}>${content}</text>`;
  const shapes = [text(MARGIN, title, "title")];
  for (const [group, bars] of GROUPS) {
    if (!bars.some(([, scenario]) => rateOf(scenario))) continue;
    y += ROW + 10;
    shapes.push(text(MARGIN, group, "group"));
    for (const [label, scenario] of bars) {
      const rate = rateOf(scenario);
      if (!rate) continue;
      y += ROW;
      const length = Math.max(Math.round((rate / fastest) * LONGEST_BAR), 1);
      const kind = label === PRODUCT ? "product" : "baseline";
      shapes.push(
        text(MARGIN, label),
        `<rect x="${BARS_FROM}" y="${y - 15}" width="${length}" height="20" rx="2" class="${kind}"/>`,
        text(BARS_FROM + length + 8, rounded(rate)),
      );
    }
  }
  // As a bar, the ceiling would shrink all the others.
  const ceiling = rateOf("broker");
  const aside = ceiling ? ` The broker alone, with no database, delivers ${rounded(ceiling)} a second.` : "";
  y += ROW + 6;
  shapes.push(text(MARGIN, `With fsync on.${aside}`, "note"));

  const height = y + 20;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${title}</title>`,
    `<style>${STYLE}\n</style>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="8" class="card"/>`,
    ...shapes,
    "</svg>\n",
  ].join("\n");
}
