import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { geminiAccounts } from "../../../accounts/gemini-accounts.ts";
import { AccountHealth } from "../../../accounts/health.ts";
import type { Account, Readiness } from "../../../core/account.ts";
import { FailureError } from "../../../core/failure.ts";
import { withFix } from "../../../core/fix.ts";
import type { Env } from "../../../core/settings.ts";
import { clip, oneLine } from "../../../core/text.ts";
import { withLock } from "../../../runtime/lock.ts";
import { packagePath } from "../../../runtime/package-files.ts";
import { enforceNestingLimit } from "../../../runtime/processes/nesting.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { TURNED_OFF } from "../profile.ts";
import { SEARCH_PROMPT } from "../workers/config.ts";
import { SEARCH_TOOL } from "../workers/search-result.ts";
import { a2aFolder, isInstalled, NOT_INSTALLED, serverEntry } from "./install.ts";
import { type Address, Loopback } from "./loopback.ts";

const POLL_MS = 50;
const REPLY_LIMIT_MS = 10_000;
const NEEDS_SIGN_IN = {
  message: "The A2A server needs GEMINI_API_KEY or a Code Assist sign-in.",
  fix: { command: "login" },
};
const OTHER_SIGN_IN = { message: "The A2A server is running on another sign-in.", fix: { command: "a2a restart" } };

const WORKSPACE_SETTINGS = {
  coreTools: [SEARCH_TOOL],
  excludeTools: ["delegate_to_agent"],
  mcpServers: {},
  checkpointing: { enabled: false },
  telemetry: { enabled: false },
  general: {},
};

/** The one A2A server that all of a user's Pi processes share. It outlives them, and exits when it is idle. */
export class A2aServer {
  readonly #runtime: Runtime;
  readonly #folder: string;
  readonly #addressFile: string;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#folder = a2aFolder(runtime);
    this.#addressFile = join(this.#folder, "server.json");
  }

  /** A server has one sign-in, so it serves the first account only. */
  get account(): Account {
    return geminiAccounts(this.#runtime)[0] as Account;
  }

  status(): Readiness {
    const { commandFor } = this.#runtime;
    if (!isInstalled(this.#runtime)) return { state: "missing", gap: withFix(NOT_INSTALLED, commandFor) };
    const { credential, problem } = this.account;
    const disabled = this.#runtime.settings.current.enabled ? problem : TURNED_OFF;
    if (disabled) return { state: "disabled", gap: withFix(disabled, commandFor) };
    if (!credential?.isConfirmed || credential.signIn === "cloud")
      return { state: "signed-out", gap: withFix(NEEDS_SIGN_IN, commandFor) };
    return { state: "ready", signIn: credential.signIn };
  }

  /** The running server, if there is one. */
  async find(): Promise<Address | undefined> {
    try {
      const address: Address = JSON.parse(readFileSync(this.#addressFile, "utf8"));
      return (await answers(address, "GET", "alive")) ? address : undefined;
    } catch {
      return undefined;
    }
  }

  /** The running server, started if need be. */
  async start(): Promise<Address> {
    const { gap } = this.status();
    if (gap) throw new FailureError({ kind: "missing", message: gap });
    const refusal = new AccountHealth(this.#runtime).refusalOfFreeCall(this.account);
    if (refusal) throw new FailureError(refusal);
    const findOrLaunch = async (): Promise<Address> => (await this.find()) ?? this.#launch();
    const address = (await this.find()) ?? (await withLock(this.#addressFile, findOrLaunch));
    if (address.fingerprint === this.#fingerprint()) return address;
    throw new FailureError({ kind: "auth", ...OTHER_SIGN_IN });
  }

  /** Asks rather than signals, so a process id that has been reused is never hit. Resolves to whether it ran. */
  async stop(): Promise<boolean> {
    const address = await this.find();
    return address !== undefined && !(await answers(address, "POST", "stop"));
  }

  async #launch(): Promise<Address> {
    const { env, settings, children } = this.#runtime;
    const { idleTtlMs: idleMs, startupTimeoutMs } = settings.current;
    enforceNestingLimit(env);
    const workspace = this.#prepareWorkspace();
    const logFile = join(this.#folder, "server.log");
    const log = openSync(logFile, "w", 0o600);
    const entry = serverEntry(this.#runtime);
    const fingerprint = this.#fingerprint();
    const options = { entry, addressFile: this.#addressFile, fingerprint, idleMs, searchTool: SEARCH_TOOL };
    const launcher = packagePath("src/backends/gemini-cli/a2a/launcher.mjs");
    // Not process.execPath: in Pi's standalone binary that is Pi.
    const child = spawn(children.find("node") ?? "node", [launcher, JSON.stringify(options)], {
      cwd: workspace,
      env: { ...env, ...this.account.env, ...this.#signInEnv(), ...isolationEnv(workspace) },
      stdio: ["ignore", log, log],
      detached: true,
      windowsHide: true,
    });
    child.on("error", () => {}).unref();
    closeSync(log);

    const deadline = Date.now() + startupTimeoutMs;
    while (child.exitCode === null && child.signalCode === null && Date.now() < deadline) {
      const address = await this.find();
      if (address) return address;
      await sleep(POLL_MS);
    }
    child.kill("SIGKILL");
    const said = clip(oneLine(/\w*Error\b.*/.exec(readFileSync(logFile, "utf8"))?.[0] ?? ""), 300);
    const message = `The A2A server did not start${said && ` (${said})`}.`;
    const fix = { lead: `See ${logFile}, or install it again with`, command: "a2a install" };
    throw new FailureError({ kind: "unresponsive", message, fix });
  }

  #prepareWorkspace(): string {
    const workspace = join(this.#folder, "workspace");
    for (const name of [".gemini", "tmp", "../home"]) mkdirSync(join(workspace, name), { recursive: true });
    writeFileSync(join(workspace, ".gemini", "settings.json"), JSON.stringify(WORKSPACE_SETTINGS));
    writeFileSync(join(workspace, "system.md"), SEARCH_PROMPT);
    // The server lays the nearest `.env` over its environment, so the nearest is this empty one.
    writeFileSync(join(workspace, ".gemini", ".env"), "");
    return workspace;
  }

  #signInEnv(): Env {
    const { credential } = this.account;
    if (credential?.signIn !== "api-key") return { ...credential?.env, USE_CCPA: "1" };
    return {
      ...credential.env,
      USE_CCPA: undefined,
      // A key needs nothing from the user's home, so their extensions and memory stay out.
      GEMINI_CLI_HOME: join(this.#folder, "home"),
    };
  }

  #fingerprint(): string {
    return this.account.credential?.id ?? "";
  }
}

const isolationEnv = (workspace: string): Env => ({
  // With this set, no caller can choose another workspace.
  CODER_AGENT_WORKSPACE_PATH: workspace,
  GEMINI_SYSTEM_MD: join(workspace, "system.md"),
  TMPDIR: join(workspace, "tmp"),
  NO_BROWSER: "true",
  GEMINI_YOLO_MODE: undefined,
  CHECKPOINTING: undefined,
  GCS_BUCKET_NAME: undefined,
});

async function answers(address: Address, method: string, path: string): Promise<boolean> {
  const loopback = new Loopback(address);
  try {
    return (await loopback.fetch(loopback.url + path, { method, signal: AbortSignal.timeout(REPLY_LIMIT_MS) })).ok;
  } catch {
    return false;
  } finally {
    loopback.close();
  }
}
