import { defineConfig } from "vitest/config";
import { TAGS } from "../../vitest.config.ts";

export default defineConfig({
  test: {
    include: [
      "test/oldest/*.oldest.ts",
      // These start no CLI, and between them use most of what we ask of Pi.
      "test/chat/direct-differential.test.ts",
      "test/tools/{neighbours,reading}.test.ts",
    ],
    globalSetup: ["test/support/build.ts", "test/oldest/install.ts"],
    tags: TAGS,
    maxWorkers: 1,
    isolate: false,
    testTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
