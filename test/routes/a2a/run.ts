// Installs Google's A2A server as `/gcs install-a2a` does, then tests it with no network but loopback, since the
// server cannot be told to keep its usage statistics to itself.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { createRuntime } from "../../../src/app.ts";
import { runA2a } from "../../../src/features/admin/a2a.ts";

const offline = (command: string[], options: object) =>
  execa("unshare", ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command], {
    reject: false,
    ...options,
  });

const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
if ((await offline(["true"], { env: { PATH } })).failed) {
  console.log("Skipped the A2A tests: they need unshare, ip and leave to create a network namespace (Linux).");
  process.exit();
}

const home = mkdtempSync(join(tmpdir(), "pi-gemini-a2a-"));
try {
  // npm keeps the caller's configuration, so that it uses their registry.
  const runtime = createRuntime(process.env, console.warn, home);
  const ui = { say: console.log, confirm: async () => true };
  console.log(await runA2a({ runtime, ui } as any, ["install"]));

  const vitest = ["vitest", "run", "--config", join(import.meta.dirname, "vitest.config.ts"), "--root", "."];
  const env = { PATH, A2A_INSTALL: join(runtime.root, "a2a") };
  process.exitCode = (await offline(vitest, { env, stdio: "inherit" })).exitCode ?? 1;
} finally {
  rmSync(home, { recursive: true, force: true });
}
