// Run by `npm run test:a2a`, which supplies the installed server and takes the network away.

import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SERVER_VERSION } from "../../../src/backends/gemini-cli/a2a/install.ts";
import { runA2a } from "../../../src/features/admin/a2a.ts";
import { openPi, runtimeOn } from "../../support/fixtures.ts";
import { call, grounded } from "../../support/gemini-api.ts";
import { suspended } from "../../support/google-replies.ts";
import { runPi } from "../../support/pi.ts";
import { type Sandbox, write } from "../../support/sandbox.ts";
import { searchContract } from "../contract.ts";
import { openRoutes, rejection, runnerOn, searchGives, searching } from "../rig.ts";

const { A2A_INSTALL } = process.env;

if (Object.keys(networkInterfaces()).join() !== "lo")
  throw new Error("These tests need no network. Run npm run test:a2a.");

const folderIn = (box: Sandbox): string => join(box.home, ".pi/gemini-acp/a2a");
const servers = (box: Sandbox) => box.processes(/launcher\.mjs/);

function install(box: Sandbox): void {
  mkdirSync(folderIn(box), { recursive: true });
  symlinkSync(join(A2A_INSTALL, SERVER_VERSION), join(folderIn(box), SERVER_VERSION));
}

searchContract("a2a", install);

test("one server is shared, guarded, restarted on request, and gone when idle", async () => {
  const env = { PI_GEMINI_ACP_IDLE_TTL_MS: "4000" };
  const { box, api, runner, search } = await openRoutes({ settings: { routes: ["a2a"] }, env });
  install(box);
  const host = { runtime: runtimeOn(box) } as any;
  const a2a = (args: string) => runA2a(host, [args]);
  const other = await runnerOn(box);
  // Longer than the idle limit, and than Node keeps a quiet socket.
  api.script = searchGives(() => ({ ...grounded([["Slow.", "https://slow.example/"]]), delayMs: 7000 }));
  const answers = await Promise.all([search("mine"), other.search("theirs")]);
  expect(answers.map(({ groundings }) => groundings[0].text)).toEqual(["Slow.", "Slow."]);
  await runner.close();
  expect(servers(box)).toHaveLength(1);

  const addressFile = join(folderIn(box), "server.json");
  const { port, pid, token } = JSON.parse(readFileSync(addressFile, "utf8"));
  const status = async (path: string, headers = {}) =>
    (await fetch(`http://127.0.0.1:${port}${path}`, { method: "POST", headers })).status;
  expect(statSync(addressFile).mode & 0o777).toBe(0o600);
  expect(readFileSync("/proc/net/tcp", "utf8")).toContain(`0100007F:${port.toString(16).toUpperCase()} 00000000:0000`);
  expect([await status("/"), await status("/stop")]).toEqual([401, 401]);
  expect(await status("/executeCommand", { authorization: `Bearer ${token}` })).toBe(404);
  expect((await rejection(other.answer("no search"))).message).toContain("searches only");

  expect(await a2a("status")).toContain(`process ${pid}`);
  expect(await a2a("restart")).not.toContain(`process ${pid})`);
  box.env.GEMINI_API_KEY = "another-key";
  expect((await rejection(other.search("other payer"))).message).toContain("another sign-in");
  expect([await a2a("stop"), await a2a("stop")]).toEqual([
    "The A2A server has stopped.",
    "The A2A server was not running.",
  ]);

  await a2a("start");
  await expect.poll(() => servers(box)).toEqual([]);
  expect(existsSync(addressFile)).toBe(false);
});

test("the server's log holds neither a query nor a key that Google quotes", async () => {
  const { box, search } = await openRoutes({ settings: { routes: ["a2a"] }, script: () => suspended("scripted-key") });
  install(box);
  expect((await rejection(search("private words"))).message).toContain("suspended the key");
  expect(readFileSync(join(folderIn(box), "server.log"), "utf8")).not.toMatch(/scripted-key|private words/);
});

test("in real Pi, a search starts the server, which outlives that Pi", async () => {
  const model = "google/gemini-3.8-flash";
  const { box, api, pi } = await openPi({ model, ownProcess: true, settings: { routes: ["a2a"] } });
  install(box);
  api.script = (request) =>
    request.tools.includes("gemini_search") && request.results.length === 0
      ? call("gemini_search", { query: "tides" })
      : searching(request);
  const { messages } = await pi.ask("Look it up.");
  expect(messages.find(({ role }) => role === "toolResult").details.route).toBe("a2a");
  expect(await pi.command("/gcs server start")).toContain(`process ${servers(box)[0].pid}`);
  await pi.quit();
  await runA2a({ runtime: runtimeOn(box) } as any, ["stop"]);
  write(box.settingsFile, { routes: ["a2a"], cacheEnabled: false });
  expect(await runPi(box, "Look it up.", { model, ownProcess: true })).toMatchObject({ exitCode: 0, stdout: "Done." });
  expect(servers(box)).toHaveLength(1);
});
