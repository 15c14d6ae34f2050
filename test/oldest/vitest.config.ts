import { defineConfig } from "vitest/config";
import { END_TO_END } from "../../vitest.config.ts";

export default defineConfig({
  test: {
    include: [
      "test/oldest/*.oldest.ts",
      // Between them, these use most of what we ask of Pi.
      "test/chat/{direct-differential,limits}.test.ts",
      "test/tools/{neighbours,reading}.test.ts",
    ],
    globalSetup: ["test/support/build.ts", "test/oldest/install.ts"],
    maxWorkers: 2,
    ...END_TO_END,
  },
});
