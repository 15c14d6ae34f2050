import { defineConfig } from "vitest/config";
import { END_TO_END } from "../../vitest.config.ts";

export default defineConfig({
  test: {
    include: ["test/bun/*.bun.ts"],
    globalSetup: ["test/support/build.ts", "test/bun/build.ts"],
    maxWorkers: 2,
    ...END_TO_END,
  },
});
