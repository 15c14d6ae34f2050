import { join } from "node:path";
import { geminiFolder } from "../../accounts/cli-files.ts";
import type { Account } from "../../core/account.ts";
import { BRIDGE_NAME, type BridgeAddress } from "../../core/bridge.ts";
import { nearestThinkingLevel } from "../../core/catalogue.ts";
import { withFix } from "../../core/fix.ts";
import type { Limits } from "../../core/limits.ts";
import { AUTO_MODEL } from "../../core/models.ts";
import type { ModelChoice, SessionHost } from "../../core/session.ts";
import { DAY_MS } from "../../core/time.ts";
import { THINKING_LEVELS } from "../../core/tool-request.ts";
import type { Command } from "../../runtime/processes/children.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Connection } from "../acp/connection.ts";
import type { ToolGuard } from "../acp/session.ts";
import { type Opened, WIRE } from "../acp/wire.ts";
import type { Launch, SessionOptions } from "../agent.ts";
import { bridgeServerAt } from "./bridge-access.ts";
import { isolateCli, policyFlag, privateTemp } from "./isolated-cli.ts";
import { keptUserRules, nativeRules, nativeToolGuard, requireRulesToLoad } from "./native-rules.ts";
import { geminiProgram } from "./profile.ts";
import { projectDataFolder } from "./project-data.ts";
import { ignoredProjectCredential, requireSameSignIn } from "./sign-in.ts";
import { switchMode } from "./switch-mode.ts";

/** What differs between the two tool modes. */
export interface Mode {
  command: Omit<Command, "file">;
  toolGuard: ToolGuard;
  /** Returns the MCP servers to name in `session/new`. */
  beforeOpen(options: SessionOptions): object[];
  afterOpen(opened: Opened, host: SessionHost, connection: Connection): Promise<void>;
  /** Text for the head of a session's first prompt. */
  preamble(options: SessionOptions): string;
  modelId(model: ModelChoice): string;
  /** Where the CLI logs its sessions, once it has started. */
  logFolder(): string | undefined;
  remove(): void;
}

/** Plan mode is the user's own limit on the CLI, so it is reported and never lifted. */
const PLAN_MODE = {
  message: "Gemini CLI is in plan mode, so it will not change your files or run commands.",
  fix: switchMode(
    "pi",
    'To let it, set general.defaultApprovalMode to "default" in its settings.json and reload, or run',
  ),
};

/**
 * Out of quota for Flash-Lite, the CLI moves to the dearer Flash and still reports Lite. An empty fallback chain stops
 * that, but needs an experimental setting that also changes other models, so Lite gets a process of its own.
 */
export const isLite = (model: string): boolean => model.endsWith("flash-lite");

export const cliModelId = (id: string): string => (id === AUTO_MODEL ? "auto" : id);

export function piMode(runtime: Runtime, { account, model, models }: Launch, { url, token }: BridgeAddress): Mode {
  // ACP has no control for thinking, but an alias can fix the level and be selected like a model.
  const aliases = models
    .filter((model) => model !== AUTO_MODEL && !model.startsWith("gemini-2."))
    .flatMap((model) =>
      THINKING_LEVELS.map((level) => {
        const generateContentConfig = {
          thinkingConfig: { thinkingLevel: nearestThinkingLevel(model, level)?.toUpperCase() },
        };
        return [`${model}@${level}`, { extends: "chat-base-3", modelConfig: { model, generateContentConfig } }];
      }),
    );
  const customAliases = Object.fromEntries(aliases);
  const cli = isolateCli(runtime, account, "mcp_*", {
    experimental: { dynamicModelConfiguration: isLite(model) },
    modelConfigs: { customAliases, modelChains: { lite: [] } },
    // Declared here because `session/new` cannot lift the limit of ten minutes for one call.
    mcpServers: {
      [BRIDGE_NAME]: { url, type: "http", headers: { Authorization: `Bearer ${token}` }, timeout: DAY_MS },
    },
  });
  return {
    command: cli.command,
    toolGuard: ({ tool }) => ({
      kind: "invalid",
      message: `Gemini CLI tried its own tool ${tool}, and may use only Pi's, so the turn was stopped. Check its settings and system policies.`,
    }),
    beforeOpen({ instructions }) {
      cli.setSystemPrompt(instructions || "Answer the user.");
      return [];
    },
    afterOpen: async () => {},
    logFolder: cli.logFolder,
    preamble: () => "",
    modelId: ({ id, thinking }) => (`${id}@${thinking}` in customAliases ? `${id}@${thinking}` : cliModelId(id)),
    remove: cli.remove,
  };
}

export function nativeMode(runtime: Runtime, account: Account, limits: Limits, bridge: BridgeAddress): Mode {
  const userRules = keptUserRules(limits, join(geminiFolder(runtime, account), "policies"));
  requireRulesToLoad();
  requireSameSignIn(runtime, account, limits.cwd);
  const program = geminiProgram(runtime, account);
  const folder = runtime.children.privateFolder();
  const trust = limits.trusted ? { GEMINI_CLI_TRUST_WORKSPACE: "true" } : {};
  let hasWarned = false;
  return {
    command: {
      args: [...program.args, ...policyFlag(folder, limits.cwd, nativeRules(limits), userRules)],
      cwd: limits.cwd,
      env: { ...program.env, ...privateTemp(folder), ...trust },
    },
    toolGuard: nativeToolGuard(limits),
    beforeOpen: ({ bridged }) => (bridged.length > 0 ? [bridgeServerAt(bridge)] : []),
    async afterOpen({ sessionId, modes }, host, connection) {
      const approvalMode = modes?.currentModeId ?? "";
      const bypasses = approvalMode === "yolo" || approvalMode === "autoEdit";
      const mustAsk = Object.values(limits.nativePolicy).includes("ask");
      if (bypasses && mustAsk) {
        await connection.control("session/set_mode", { sessionId, modeId: "default" }, WIRE.anything);
      }
      const effect = mustAsk
        ? "would bypass your approvals, so this chat uses its default mode"
        : "runs tools without asking Pi; only the deny rules hold";
      const warnings = [
        ignoredProjectCredential(account, limits.cwd),
        bypasses && `Gemini CLI's approval mode ${approvalMode} ${effect}.`,
        approvalMode === "plan" && withFix(PLAN_MODE, runtime.commandFor),
      ];
      for (const text of hasWarned ? [] : warnings) if (text) host.onEvent({ type: "notice", kind: "warning", text });
      hasWarned = true;
    },
    preamble: ({ instructions }) => instructions,
    modelId: ({ id }) => cliModelId(id),
    logFolder() {
      const data = projectDataFolder(geminiFolder(runtime, account), limits.cwd);
      return data && join(data, "chats");
    },
    remove: folder.remove,
  };
}
