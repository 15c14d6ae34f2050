import { join } from "node:path";
import {
  type AgentProcess,
  type AgentSession,
  BRIDGE_NAME,
  type BridgeAddress,
  type ChatBackend,
  type Launch,
  type ModelChoice,
  type SessionHost,
  type SessionOptions,
  type Workspace,
} from "../../../core/agent.ts";
import { FailureError } from "../../../core/failure.ts";
import { AUTO_MODEL, currentModelId } from "../../../core/models.ts";
import type { Account } from "../../../core/setting-types.ts";
import type { Command } from "../../../system/children.ts";
import type { Machine } from "../../../system/machine.ts";
import { Connection } from "../connection.ts";
import { type Dialect, Session } from "../session.ts";
import { type Opened, WIRE } from "../wire.ts";
import { buildFence, policyFlag, privateTemp } from "./fence.ts";
import { hasPolicies, nativeRules, nativeTripwire, requireRulesToLoad } from "./native-rules.ts";
import { geminiProfile, geminiProgram, untrustedFolder } from "./profile.ts";
import { geminiAccounts, geminiFolder, geminiSignIn, SIGNED_OUT } from "./sign-in.ts";
import { GeminiTranslator, type Tripwire } from "./translator.ts";

/** What differs between the two tool modes. */
interface Mode {
  command: Omit<Command, "file">;
  tripwire: Tripwire;
  /** Returns the MCP servers to name in `session/new`. */
  beforeOpen(options: SessionOptions): object[];
  afterOpen(opened: Opened, host: SessionHost, connection: Connection): Promise<void>;
  /** Text for the head of a session's first prompt. */
  preamble(options: SessionOptions): string;
  modelId(model: ModelChoice): string;
  remove(): void;
}

const THINKING_LEVELS = ["minimal", "low", "medium", "high", "xhigh"];
const DAY_MS = 86_400_000;

export function geminiChatBackend(machine: Machine, onModels: (ids: string[]) => void): ChatBackend {
  return {
    provider: "gemini-acp",
    label: "Gemini CLI",
    bridgedCallLimitMs: 600_000,
    keepsSessions: false,
    accounts: () => geminiAccounts(machine),
    toolMode(account) {
      const { toolMode } = machine.settings.current;
      if (toolMode !== "auto") return toolMode;
      return geminiSignIn(machine, account)?.signIn === "code-assist" ? "native" : "pi";
    },
    // In a project the CLI compresses at half its window, and we control none of its settings.
    maxContextTokens: (mode) => (mode === "native" ? 480_000 : Number.POSITIVE_INFINITY),
    bridgeAdvice: ({ workspace }) =>
      workspace && !workspace.trusted
        ? untrustedFolder(workspace.cwd)
        : "Check that Gemini CLI's settings allow MCP servers, and that no proxy takes requests to 127.0.0.1.",
    fingerprint(model) {
      const { enabled, command, args, apiKey } = machine.settings.current;
      return [
        isLite(model),
        enabled,
        command,
        args,
        apiKey,
        geminiAccounts(machine).map((account) => geminiSignIn(machine, account)?.signIn),
      ];
    },
    start: (launch, bridge, signal) => start(machine, launch, bridge, signal, onModels),
  };
}

async function start(
  machine: Machine,
  launch: Launch,
  bridge: BridgeAddress,
  signal: AbortSignal,
  onModels: (ids: string[]) => void,
): Promise<AgentProcess> {
  const { account, workspace, model } = launch;
  const profile = geminiProfile(machine, account, workspace?.cwd ?? "");
  const signIn = geminiSignIn(machine, account)?.signIn;
  if (!signIn && machine.children.find(profile.program.command))
    throw new FailureError({ kind: "auth", message: SIGNED_OUT });

  const mode = workspace ? nativeMode(machine, account, workspace, bridge) : piMode(machine, launch, bridge);
  const { args, cwd, env } = mode.command;
  // A proxy cannot reach the bridge, and must not see its token.
  const unproxied = [machine.env.no_proxy ?? machine.env.NO_PROXY ?? [], "127.0.0.1"].flat().join(",");
  const command = {
    args: [...args, "--acp", ...(args.includes("-m") || args.includes("--model") ? [] : ["-m", cliModelId(model)])],
    cwd,
    env: { ...env, NO_PROXY: unproxied, no_proxy: unproxied },
  };
  const connection = await Connection.start(machine, profile, command, signal).catch((error: unknown) => {
    mode.remove();
    throw error;
  });
  const closed = connection.closed.then(mode.remove);

  async function open(options: SessionOptions): Promise<AgentSession> {
    const opened = await connection.open("session/new", { cwd, mcpServers: mode.beforeOpen(options) });
    const sessionId = opened.sessionId ?? "";
    if (opened.models && !isLite(model))
      onModels(opened.models.availableModels.map(({ modelId }) => currentModelId(modelId)));
    await mode.afterOpen(opened, options.host, connection);
    let modelId = "";
    const setModel = (): Promise<unknown> =>
      connection.control("session/set_model", { sessionId, modelId }, WIRE.anything);
    const dialect: Dialect = {
      translator: new GeminiTranslator(mode.tripwire, options.bridged),
      preamble: mode.preamble(options),
      select(model) {
        modelId = mode.modelId(model);
        return setModel();
      },
      // Gemini CLI 0.72 applies an alias to a prompt's first model call only, unless it is selected again.
      afterModelCall: () => modelId.includes("@") && setModel().catch(() => {}),
    };
    return new Session(connection, sessionId, dialect, options.host);
  }

  return {
    signIn: signIn ?? "api-key",
    get isAlive() {
      return connection.isAlive;
    },
    closed,
    open,
    close: () => connection.close().then(() => closed),
  };
}

/**
 * Out of quota for Flash-Lite, the CLI moves to the dearer Flash and still reports Lite. An empty fallback chain stops
 * that, but needs an experimental setting that also changes other models, so Lite gets a process of its own.
 */
const isLite = (model: string): boolean => model.endsWith("flash-lite");

const cliModelId = (id: string): string => (id === AUTO_MODEL ? "auto" : id);

function piMode(machine: Machine, { account, model, models }: Launch, { url, token }: BridgeAddress): Mode {
  // ACP has no control for thinking, but an alias can fix the level and be selected like a model.
  const aliases = models
    .filter((model) => model !== AUTO_MODEL && !model.startsWith("gemini-2."))
    .flatMap((model) =>
      THINKING_LEVELS.map((level) => {
        const generateContentConfig = { thinkingConfig: { thinkingLevel: level.toUpperCase() } };
        return [`${model}@${level}`, { extends: "chat-base-3", modelConfig: { model, generateContentConfig } }];
      }),
    );
  const customAliases = Object.fromEntries(aliases);
  const fence = buildFence(machine, account, "mcp_*", {
    experimental: { dynamicModelConfiguration: isLite(model) },
    modelConfigs: { customAliases, modelChains: { lite: [] } },
    // Declared here because `session/new` cannot lift the limit of ten minutes for one call.
    mcpServers: {
      [BRIDGE_NAME]: { url, type: "http", headers: { Authorization: `Bearer ${token}` }, timeout: DAY_MS },
    },
  });
  return {
    command: fence.command,
    tripwire: ({ tool }) => ({
      kind: "invalid",
      message: `Gemini CLI tried its own tool ${tool}, and may use only Pi's, so the turn was stopped. Check its settings and system policies.`,
    }),
    beforeOpen({ instructions }) {
      fence.setSystemPrompt(instructions || "Answer the user.");
      return [];
    },
    afterOpen: async () => void fence.logFolder(),
    preamble: () => "",
    modelId: ({ id, thinking }) => (`${id}@${thinking}` in customAliases ? `${id}@${thinking}` : cliModelId(id)),
    remove: fence.remove,
  };
}

function nativeMode(machine: Machine, account: Account, workspace: Workspace, { url, token }: BridgeAddress): Mode {
  const hasOwnRules = hasPolicies(join(geminiFolder(machine, account), "policies"));
  const rules = nativeRules(workspace, hasOwnRules);
  requireRulesToLoad();
  const program = geminiProgram(machine, account);
  const folder = machine.children.privateFolder();
  const trust = workspace.trusted ? { GEMINI_CLI_TRUST_WORKSPACE: "true" } : {};
  const server = {
    type: "http",
    name: BRIDGE_NAME,
    url,
    headers: [{ name: "Authorization", value: `Bearer ${token}` }],
  };
  let hasWarned = false;
  return {
    command: {
      args: [...program.args, ...policyFlag(folder, rules)],
      cwd: workspace.cwd,
      env: { ...program.env, ...privateTemp(folder), ...trust },
    },
    tripwire: nativeTripwire(workspace),
    beforeOpen: ({ bridged }) => (bridged.length > 0 ? [server] : []),
    async afterOpen({ sessionId, modes }, host, connection) {
      const approvalMode = modes?.currentModeId ?? "";
      const bypasses = approvalMode === "yolo" || approvalMode === "autoEdit";
      const mustAsk = Object.values(workspace.policy).includes("ask");
      if (bypasses && mustAsk)
        await connection.control("session/set_mode", { sessionId, modeId: "default" }, WIRE.anything);
      const effect = mustAsk
        ? "would bypass your approvals, so this chat uses its default mode"
        : "runs tools without asking Pi; only the deny rules hold";
      const warnings = [
        bypasses && `Gemini CLI's approval mode ${approvalMode} ${effect}.`,
        hasOwnRules &&
          mustAsk &&
          "Where the chat policy is ask, it replaces your own Gemini CLI rules, denials included.",
      ];
      for (const text of hasWarned ? [] : warnings) if (text) host.onEvent({ type: "notice", kind: "warning", text });
      hasWarned = true;
    },
    preamble: ({ instructions }) => instructions,
    modelId: ({ id }) => cliModelId(id),
    remove: folder.remove,
  };
}
