// The real accounts, router and API route in a scratch home. Requests end in a recording `fetch`, and no program runs.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { geminiAccounts } from "../../../src/accounts/gemini-accounts.ts";
import { createRuntime } from "../../../src/app.ts";
import { ApiRoute } from "../../../src/backends/api/route.ts";
import { geminiProgram } from "../../../src/backends/gemini-cli/profile.ts";
import { geminiStatus } from "../../../src/backends/gemini-cli/status.ts";
import { FailureError } from "../../../src/core/failure.ts";
import { Router } from "../../../src/routing/router.ts";
import { write } from "../../support/sandbox.ts";

export const MODEL = "gemini-3.8-flash";
export const GOOGLE = "generativelanguage.googleapis.com";
/** Dollars per million tokens. */
const PRICE = { input: 1, output: 2, cacheRead: 0, cacheWrite: 0 };

export const selecting = (selectedType: string) => ({ security: { auth: { selectedType } } });
export const listing = (...entries: object[]) => ({ providers: { accounts: { entries } } });

export function streamed(candidate: object, usageMetadata: object = { promptTokenCount: 10 }): Response {
  const candidates = [{ content: { parts: [{ text: "Hi." }] }, finishReason: "STOP", ...candidate }];
  return new Response(`data: ${JSON.stringify({ candidates, usageMetadata })}\n\n`);
}

export const refused = (code: number, message: string) => Response.json({ error: { code, message } }, { status: code });

export function openHome({ env = {}, files = {}, settings = undefined, hostKeys = {}, cli = "works" }: any = {}) {
  const home = mkdtempSync(join(tmpdir(), "pi-gemini-"));
  for (const [name, content] of Object.entries<any>(files)) write(join(home, name), content);
  if (settings) write(join(home, ".pi/gemini-acp/config/settings.json"), settings);
  const command = cli === "absent" ? "absent" : process.execPath;
  const variables = { PATH: "", GEMINI_CLI_SYSTEM_SETTINGS_PATH: join(home, "none"), PI_GEMINI_ACP_COMMAND: command };
  const runtime = createRuntime({ ...variables, ...env }, () => {}, home);
  Object.assign(runtime, { hostKeys, priceOf: () => PRICE });

  const world = {
    home,
    runtime,
    /** Every request, by either route. */
    sent: [] as { route: string; key?: string; host?: string; headers?: Headers; env?: any }[],
    reply: (_key: string): Response => streamed({}),
    dispose() {
      runtime.store.close();
      rmSync(home, { recursive: true, force: true });
    },
  };
  vi.stubGlobal("fetch", async (url, init) => {
    const headers = new Headers(init.headers);
    const key = headers.get("x-goog-api-key");
    world.sent.push({ route: "api", key, host: new URL(url).host, headers });
    return world.reply(key);
  });
  const cliRoute: any = {
    route: "acp",
    accounts: () => geminiAccounts(runtime).map((account) => ({ account })),
    status: (runtime, account) => geminiStatus(runtime, account, "files"),
    async run({ account, emit, startClock }) {
      startClock();
      if (cli === "fails") throw new FailureError({ kind: "unresponsive", message: "The CLI is down." });
      const env = { ...runtime.env, ...geminiProgram(runtime, account).env };
      const key = account.credential.signIn === "api-key" ? env.GEMINI_API_KEY || undefined : undefined;
      world.sent.push({ route: "acp", key, host: URL.parse(env.GOOGLE_GEMINI_BASE_URL)?.host ?? GOOGLE, env });
      emit({ type: "text", text: "Hi." });
    },
  };
  const router = new Router(runtime, [new ApiRoute(runtime), cliRoute], () => 1);
  const send = (kind: "answer" | "search" = "answer", context: object = {}) =>
    router.run({ kind, model: MODEL, content: [{ type: "text", text: "hi" }] }, { onProgress() {}, ...context });
  onTestFinished(() => void vi.unstubAllGlobals());
  return Object.assign(world, { router, send, status: () => router.status(MODEL) });
}

/** As `openHome`, removed when the test ends. */
export function home(options?: object) {
  const world = openHome(options);
  onTestFinished(world.dispose);
  return world;
}
