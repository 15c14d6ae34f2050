import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/hosts/real/*.offline.ts"],
    globalSetup: "test/support/build.ts",
    // This limit only catches hangs.
    testTimeout: 240_000,
  },
});
