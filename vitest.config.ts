import { relative } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Small files that take long. With no earlier run to go by, vitest would start them last, and end on one core. */
const SLOW =
  /^(tools\/(drill|tour|test-kit)|test\/(?!upgrade)|packages\/outbox|apps\/consumer)|properties|outages|stalls/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification) =>
      Number(SLOW.test(relative(import.meta.dirname, moduleId)));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  // Tests read the workspaces' source; only those that start `points` itself need a build.
  ssr: { resolve: { conditions: ["points-source", "node"] } },
  test: {
    include: ["{packages,apps,tools,test}/**/*.test.ts"],
    globalSetup: "tools/test-kit/src/servers/global-setup.ts",
    // Loading the modules anew for each file would take longer than most files' tests. So a test must undo
    // whatever it changes in its process, and a helper module must register no hook as it loads.
    isolate: false,
    // Fewer collections, and none that waits for threads which have no core to run on.
    execArgv: ["--min-semi-space-size=32", "--max-semi-space-size=32", "--no-parallel-scavenge"],
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
    // The tests mostly wait for servers, so more files than cores can run at once.
    maxWorkers: 6,
    sequence: { sequencer: SlowFirst },
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
  },
});
