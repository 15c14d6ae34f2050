// Installs the pinned hosts into a cache, unless they are there, then tests them with no network but loopback.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { exitUnlessOfflineWorks, offline } from "../../support/offline.ts";

const PLATFORM = `linux-${process.arch}`;
/** The packages that hold the programs themselves, so that no install script has to run. */
const HOSTS = {
  claude: { name: `@anthropic-ai/claude-code-${PLATFORM}`, version: "2.1.358", program: "claude" },
  codex: { name: "@openai/codex", version: "0.177.3", program: "bin/codex.js" },
  opencode: { name: `opencode-${PLATFORM}`, version: "1.19.5", program: "bin/opencode" },
};

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pi-gemini-hosts");
const versions = Object.values(HOSTS).map(({ version }) => version);
const folder = join(CACHE, versions.join("_"));

/** The folder gets its name last, so an install that was cut short is never used. */
async function install(): Promise<void> {
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(join(CACHE, "installing-"));
  try {
    const packages = Object.values(HOSTS).map(({ name, version }) => `${name}@${version}`);
    const flags = ["--prefix", draft, "--ignore-scripts", "--no-audit", "--no-fund"];
    await execa("npm", ["install", ...flags, ...packages], { stdio: "inherit" });
    mkdirSync(join(draft, "bin"));
    for (const [command, { name, program }] of Object.entries(HOSTS)) {
      symlinkSync(join("../node_modules", name, program), join(draft, "bin", command));
    }
    // Another run may have finished first.
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

await exitUnlessOfflineWorks("the tests of real hosts");
if (!existsSync(folder)) await install();
const vitest = ["vitest", "run", "--config", join(import.meta.dirname, "vitest.config.ts"), "--root", "."];
const options = { env: { HOSTS_BIN: join(folder, "bin") }, stdio: "inherit" };
process.exitCode = (await offline([...vitest, ...process.argv.slice(2)], options)).exitCode ?? 1;
