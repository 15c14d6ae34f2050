// Installs Google's A2A server as `/gcs install-a2a` does, then tests it with no network but loopback, since the
// server cannot be told to keep its usage statistics to itself.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createRuntime } from "../../../src/app.ts";
import { runA2a } from "../../../src/features/admin/a2a.ts";
import { exitUnlessOfflineWorks, offline } from "../../support/offline.ts";

await exitUnlessOfflineWorks("the A2A tests");

const home = mkdtempSync(join(tmpdir(), "pi-gemini-a2a-"));
try {
  // npm keeps the caller's configuration, so that it uses their registry.
  const runtime = createRuntime(process.env, console.warn, home);
  const ui = { say: console.log, confirm: async () => true };
  console.log(await runA2a({ runtime, ui } as any, ["install"]));

  const vitest = ["vitest", "run", "--config", join(import.meta.dirname, "vitest.config.ts"), "--root", "."];
  const env = { A2A_INSTALL: join(runtime.root, "a2a") };
  process.exitCode = (await offline(vitest, { env, stdio: "inherit" })).exitCode ?? 1;
} finally {
  rmSync(home, { recursive: true, force: true });
}
