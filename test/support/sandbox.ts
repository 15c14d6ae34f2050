// A scratch home and project, with an environment in which Pi and Gemini CLI reach only the stand-in.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import type { ApiRules } from "./api-rules.ts";
import type { CodeAssistKind } from "./code-assist.ts";
import { type Script, startGeminiApi } from "./gemini-api.ts";
import { AUTH_TYPES, type SignIn, signInEnv } from "./sign-ins.ts";

export const PACKAGE = resolve(import.meta.dirname, "../..");
// The tests of the oldest versions set these. They are read now, since a Pi in this process replaces the environment.
const { TESTED_PI, GEMINI_CLI_BIN } = process.env;
export const PI_PACKAGE = TESTED_PI ?? join(PACKAGE, "node_modules/@earendil-works/pi-coding-agent");
export const PI = join(PI_PACKAGE, "dist/bundle/cli.js");

if (Number(process.versions.node.split(".")[0]) < 22) {
  throw new Error(`This needs the pinned Node, not ${process.version}. Run it through npm, after npm rebuild node.`);
}

export interface SandboxOptions {
  script?: Script;
  /** Which keys and models the stand-in knows. */
  rules?: ApiRules;
  /** Chats through Gemini CLI where a key would mean direct mode. Each start of the CLI costs seconds. */
  cli?: boolean;
  /** How Gemini CLI is signed in. The default is `api-key`. */
  signIn?: SignIn;
  /** The kind of account behind `signIn: "code-assist"`. The default is `licensed`. */
  account?: CodeAssistKind;
  /** Our settings file. */
  settings?: object;
  geminiSettings?: object;
  piSettings?: object;
  env?: Record<string, string | undefined>;
  /** Files in the project, by relative path. */
  files?: Record<string, string | Uint8Array>;
}

export const QUIET_GEMINI = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

const geminiSettingsFor = (signIn: SignIn) => ({
  ...QUIET_GEMINI,
  security: { auth: { selectedType: AUTH_TYPES[signIn] } },
});

export function write(path: string, content: string | Uint8Array | object, mode?: number): string {
  mkdirSync(dirname(path), { recursive: true });
  const isRaw = typeof content === "string" || content instanceof Uint8Array;
  writeFileSync(path, isRaw ? content : JSON.stringify(content, null, 2), { mode });
  return path;
}

export type Sandbox = Awaited<ReturnType<typeof createSandbox>>;

export async function createSandbox(options: SandboxOptions = {}) {
  // The path reaches the model, where the capitals of `mkdtemp` could pass for a test's marker, such as "Q1".
  const root = join(realpathSync(tmpdir()), `pi-gemini-${randomBytes(3).toString("hex")}`);
  mkdirSync(root, { mode: 0o700 });
  const home = join(root, "home");
  const project = join(root, "project");
  const settingsFile = join(home, ".pi/gemini-acp/config/settings.json");
  const api = await startGeminiApi(options.script, options.rules);
  const { signIn = "api-key" } = options;

  mkdirSync(project);
  for (const [name, content] of Object.entries(options.files ?? {})) write(join(project, name), content);
  if (options.settings) write(settingsFile, options.settings);
  write(join(home, ".gemini/settings.json"), { ...geminiSettingsFor(signIn), ...options.geminiSettings });
  write(join(home, ".pi/agent/settings.json"), { retry: { baseDelayMs: 20 }, ...options.piSettings });
  write(join(home, ".pi/agent/models.json"), { providers: { google: { baseUrl: `${api.url}/v1beta` } } });

  const env: Record<string, string | undefined> = {
    PATH: [GEMINI_CLI_BIN, dirname(process.execPath), join(PACKAGE, "node_modules/.bin"), "/usr/bin", "/bin"]
      .filter(Boolean)
      .join(delimiter),
    HOME: home,
    USERPROFILE: home,
    LANG: "C.UTF-8",
    PI_OFFLINE: "1",
    ...(options.cli && { PI_GEMINI_ACP_NO_DIRECT: "1" }),
    ...signInEnv(signIn, api.url, options.account),
    // Shared between sandboxes, or each would compile the CLI afresh.
    NODE_COMPILE_CACHE: join(PACKAGE, "node_modules/.cache/node"),
    SANDBOX_ROOT: root,
    ...options.env,
  };

  /** The live processes that were started in this sandbox. Linux only. */
  const processes = (pattern = /./): { pid: number; command: string }[] =>
    (existsSync("/proc") ? readdirSync("/proc") : []).flatMap((pid) => {
      try {
        if (!readFileSync(`/proc/${pid}/environ`, "utf8").includes(`SANDBOX_ROOT=${root}\0`)) return [];
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
        return pattern.test(command) ? [{ pid: Number(pid), command }] : [];
      } catch {
        return [];
      }
    });

  const beforeDisposal: (() => Promise<void>)[] = [];

  return {
    root,
    home,
    project,
    settingsFile,
    env,
    api,
    processes,
    /** The running Gemini CLI processes. */
    clis: () => processes(/gemini\S* .*--(acp|admin-policy)/),
    read: (name: string): string => readFileSync(resolve(project, name), "utf8"),
    /** An entry for `providers.accounts.entries`, with a Gemini CLI home of its own that is signed in this way. */
    accountEntry(name: string, signIn: SignIn, account?: CodeAssistKind) {
      const cliHome = join(home, `gemini-${name}`);
      write(join(cliHome, ".gemini/settings.json"), geminiSettingsFor(signIn));
      const env: Record<string, string> = { GEMINI_CLI_HOME: cliHome, ...signInEnv(signIn, api.url, account) };
      return { name, env };
    },
    beforeDisposal,
    async dispose() {
      for (const stop of beforeDisposal) await stop();
      api.close();
      for (const { pid } of processes()) {
        try {
          process.kill(pid, "SIGKILL");
        } catch {
          // It ended by itself meanwhile.
        }
      }
      rmSync(root, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
