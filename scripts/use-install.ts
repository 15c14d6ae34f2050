// Uses an installed copy of the package once in each host. check-install.ts makes the copies.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { obey, order } from "../test/support/chat.ts";
import { connectMcp, runShell } from "../test/support/executable.ts";
import { call } from "../test/support/gemini-api.ts";
import { runGsd } from "../test/support/gsd.ts";
import { startPi } from "../test/support/pi.ts";
import { QUIET_GEMINI, type Sandbox, type SandboxOptions, write } from "../test/support/sandbox.ts";

export const SOURCE = /https:\/\/facts\.example\/scripted/;

export const SANDBOX: SandboxOptions = {
  cli: true,
  settings: { fetch: { allowRanges: ["127.0.0.1/32"] } },
  script: (request) =>
    request.tools.join() === "google_web_search" ? call("google_web_search", { query: "tides" }) : obey(request),
};

/** Chats through Gemini CLI, calls one of Pi's tools, and searches. */
async function useInPi(box: Sandbox): Promise<void> {
  const pi = startPi(box, { extensions: [] });
  assert.match((await pi.ask(order("mcp_pi_bash", { command: "echo $((6 * 7))" }))).text, /Result: .*42/);
  assert.match((await pi.ask(order("mcp_pi_gemini_search", { query: "from Pi" }))).text, SOURCE);
  assert.deepEqual(pi.notices(), []);
  await pi.quit();
}

async function useInGsd(box: Sandbox): Promise<void> {
  const [notices, found] = await runGsd(box, ["notices"], ["tool", "gemini_cli_search", { query: "from GSD-2" }]);
  assert.deepEqual(notices, []);
  assert.match(found.text, SOURCE);
}

async function useInSdkClient(box: Sandbox, executable: string): Promise<void> {
  const { client, use } = await connectMcp(box, { executable });
  const { text } = await use("gemini_search", { query: "from the SDK" }).finally(() => client.close());
  assert.match(text, SOURCE);
}

/** Gemini CLI is both the client and the worker, and both read the settings that name our server. */
async function useInGeminiCli(box: Sandbox, executable: string): Promise<void> {
  const starts = join(box.root, "server-starts");
  const counted = { command: "sh", args: ["-c", 'echo started >> "$0"; exec "$1" mcp', starts, executable] };
  // Gemini CLI keeps every variable that looks like a secret from its servers.
  const env = { GEMINI_API_KEY: box.env.GEMINI_API_KEY, PI_GEMINI_ACP_ROUTES: "acp" };
  const mcpServers = { "pi-gemini": { ...counted, env, trust: true } };
  write(join(box.home, ".gemini/settings.json"), { ...QUIET_GEMINI, mcpServers });
  const prompt = order("mcp_pi-gemini_gemini_search", { query: "from Gemini CLI" });
  const { stdout } = await execa("gemini", ["--model", "gemini-3.8-flash", "--prompt", prompt], {
    cwd: box.project,
    env: { ...box.env, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" },
    extendEnv: false,
    stdin: "ignore",
  });
  assert.match(stdout, SOURCE);
  assert.match(stdout, /route: acp/);
  assert.equal(box.read(starts), "started\n", "The worker did not load our server.");
}

async function useInShell(box: Sandbox, executable: string): Promise<void> {
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<p>Tides turn."));
  await once(site.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = site.address() as AddressInfo;
  const commands: [args: string[], prints: RegExp, input?: string][] = [
    [["search", "from a shell"], SOURCE],
    [["ask", "Why?"], /^Scripted answer\.$/, "A log."],
    [["read", `http://127.0.0.1:${port}`], /Tides turn\./],
    [["review", "--dry-run"], /^Dry run.*about \$/s, "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+x\n"],
    [["status"], /^Ready/],
  ];
  for (const [args, prints, input] of commands) {
    const { stdout, stderr, exitCode } = await runShell(box, args, { executable, input });
    assert.equal(exitCode, 0, stderr);
    assert.match(stdout, prints);
  }
}

export async function useInEveryHost(name: string, box: Sandbox, executable: string): Promise<void> {
  await useInPi(box);
  await useInGsd(box);
  await useInSdkClient(box, executable);
  await useInGeminiCli(box, executable);
  await useInShell(box, executable);
  console.log(`${name}: used in Pi, the GSD-2 stand-in, the MCP SDK's client, Gemini CLI and a shell.`);
}
