import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/routes/a2a/*.offline.ts"],
    globalSetup: "test/support/build.ts",
    // These limits only catch hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
