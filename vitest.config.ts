import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Dates and guessed encodings follow the locale. Workers inherit this one.
process.env.LC_ALL = "C.UTF-8";

// No test mocks a module, so Node itself loads the source, once in each worker.
const SHARED_MODULES = { isolate: false, experimental: { viteModuleRunner: false, nodeLoader: false } };

const TAGS = [{ name: "slow", description: "Starts many processes, or waits out a long limit." }];

/** For tests that run real Pi, and may start real Gemini CLI. The limits only catch hangs. */
export const END_TO_END = {
  ...SHARED_MODULES,
  tags: TAGS,
  testTimeout: 120_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 30_000 } },
};

export default defineConfig({
  test: {
    // One more than there are cores, since a test spends part of its time waiting.
    maxWorkers: availableParallelism() + 1,
    projects: [
      // These start no process.
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 30_000, ...SHARED_MODULES } },
      // The tools without Pi or an agent. These use real files, git, worker threads and servers on loopback.
      {
        test: {
          name: "toolbox",
          include: ["test/toolbox/**/*.test.ts"],
          testTimeout: 60_000,
          tags: TAGS,
          ...SHARED_MODULES,
        },
      },
      {
        test: {
          name: "end-to-end",
          include: ["test/**/*.test.ts"],
          exclude: ["test/unit/**", "test/toolbox/**"],
          globalSetup: "test/support/build.ts",
          ...END_TO_END,
        },
      },
    ],
  },
});
