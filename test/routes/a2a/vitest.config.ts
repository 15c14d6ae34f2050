import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.ts";

export default defineConfig({ test: { ...base.test, include: ["test/routes/a2a/*.offline.ts"] } });
