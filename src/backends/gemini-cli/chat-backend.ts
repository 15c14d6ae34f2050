import { geminiAccounts, lackOfKey, SIGNED_OUT } from "../../accounts/gemini-accounts.ts";
import { needsModelList } from "../../accounts/models.ts";
import type { Account } from "../../core/account.ts";
import type { BridgeAddress } from "../../core/bridge.ts";
import { FailureError, messageOf } from "../../core/failure.ts";
import { withFix } from "../../core/fix.ts";
import { resolveModel } from "../../core/models.ts";
import type { AgentSession } from "../../core/session.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { Connection } from "../acp/connection.ts";
import { requireProgram } from "../acp/program.ts";
import { Session, type SessionProfile } from "../acp/session.ts";
import type { Opened } from "../acp/wire.ts";
import type { AgentModel, AgentProcess, ChatBackend, Launch, SessionOptions } from "../agent.ts";
import { withBridgeUnproxied } from "./bridge-access.ts";
import { cliToolMode } from "./chat-modes.ts";
import { withExitCodes } from "./exit-codes.ts";
import { askForModels, modelThroughCli, offeredModels, saveOfferedModels } from "./models.ts";
import { geminiProfile, untrustedFolder } from "./profile.ts";
import { ReplyLog } from "./reply-log.ts";
import { restoreLog, SessionLog } from "./session-log.ts";
import { switchMode } from "./switch-mode.ts";
import { cliModelId, isLite, type Mode, nativeMode, piMode } from "./tool-modes.ts";
import { GeminiTranslator } from "./translator.ts";

export function geminiChatBackend(runtime: Runtime, onModels: (models: AgentModel[]) => void): ChatBackend {
  return {
    provider: "gemini-acp",
    label: "Gemini CLI",
    bridgedCallLimitMs: 600_000,
    // Gemini CLI 0.72 takes a result such as `42` for structured content, and then reports the call as failed.
    // It also hands the model an error as a JSON dump that repeats every argument.
    needsPlainResults: true,
    resumesSessions: false,
    freesSessions: false,
    acceptsPromptMidTurn: false,
    sideCallMode: "pi",
    accounts: () => geminiAccounts(runtime),
    toolMode: (account) => cliToolMode(runtime, account),
    // In a project the CLI compresses at half its window, and we control none of its settings.
    maxContextTokens: (mode) => (mode === "native" ? 480_000 : Number.POSITIVE_INFINITY),
    bridgeAdvice: ({ limits }) =>
      limits && !limits.trusted
        ? withFix(untrustedFolder(limits.cwd), runtime.commandFor)
        : "Check that Gemini CLI's settings allow MCP servers, and that no proxy takes requests to 127.0.0.1.",
    fingerprint(model) {
      const { enabled, command, args } = runtime.settings.current;
      return [isLite(model), isLite(resolveModel(model)), enabled, command, args];
    },
    start: (launch, bridge, signal) => start(runtime, launch, bridge, signal, onModels),
  };
}

async function start(
  runtime: Runtime,
  launch: Launch,
  bridge: BridgeAddress,
  signal: AbortSignal,
  onModels: (models: AgentModel[]) => void,
): Promise<AgentProcess> {
  const { account, limits } = launch;
  const profile = geminiProfile(runtime, account, limits?.cwd ?? "");
  const signIn = account.credential?.signIn;
  const noKey = lackOfKey(runtime, account);
  if (noKey) throw new FailureError(noKey);
  requireProgram(runtime, profile.program);
  if (!signIn) throw new FailureError(SIGNED_OUT);

  // In `pi` mode the models are fixed as the process starts. A native session brings its own list.
  if (!limits && needsModelList(runtime, account)) await askForModels(runtime, account, signal);
  const resolve = (id: string): string => modelThroughCli(runtime, account, id);
  const model = resolve(launch.model);
  const mode = limits
    ? nativeMode(runtime, account, limits, bridge)
    : piMode(runtime, { ...launch, model, models: launch.models.map(resolve) }, bridge);
  const { args, cwd, env } = mode.command;
  const replies = new ReplyLog(account, mode.command);
  const modelFlag = args.includes("-m") || args.includes("--model") ? [] : ["-m", cliModelId(model)];
  const command = {
    args: [...args, ...replies.args, "--acp", ...modelFlag],
    cwd,
    env: withBridgeUnproxied(runtime, env),
  };
  const connection = await Connection.start(runtime, profile, command, signal).catch((error: unknown) => {
    mode.remove();
    throw error;
  });
  const closed = connection.closed.then(mode.remove);

  async function open(options: SessionOptions): Promise<AgentSession> {
    const opened = await openSession(connection, mode, options);
    const sessionId = opened.sessionId ?? "";
    const log = new SessionLog(mode.logFolder, sessionId);
    if (limits || !isLite(model)) saveOfferedModels(runtime, account, opened);
    onModels(offeredModels(runtime));
    await mode.afterOpen(opened, options.host, connection);
    let modelId = "";
    const setModel = (): Promise<unknown> => connection.setModel(sessionId, modelId);
    const sessionProfile: SessionProfile = {
      translator: new GeminiTranslator(mode.toolGuard, options.bridged, replies),
      preamble: options.savedLog ? undefined : mode.preamble(options),
      select(model) {
        modelId = mode.modelId({ ...model, id: resolve(model.id) });
        return setModel();
      },
      beforePrompt: () => log.beginPrompt(),
      afterModelCall() {
        // Gemini CLI 0.72 applies an alias to a prompt's first model call only, unless it is selected again.
        if (modelId.includes("@")) setModel().catch(() => {});
        if (log.isTrimmed)
          options.host.onEvent({ type: "notice", kind: "trimmed", text: trimmingNotice(runtime, account) });
      },
      fateOfCancelled: () => log.promptFate,
      logFile: () => log.file,
    };
    return new Session(
      connection,
      sessionId,
      sessionProfile,
      withExitCodes(options.host, (id) => log.commandResult(id)),
    );
  }

  return {
    signIn,
    get isAlive() {
      return connection.isAlive;
    },
    closed,
    open,
    close: () => connection.close().then(() => closed),
  };
}

/** A loaded session takes its settings from the process's folder, which is always the session's here. */
async function openSession(connection: Connection, mode: Mode, options: SessionOptions): Promise<Opened> {
  const params = { cwd: mode.command.cwd, mcpServers: mode.beforeOpen(options) };
  if (!options.savedLog) return connection.open("session/new", params);
  try {
    const folder = mode.logFolder();
    if (!folder) throw new Error("Gemini CLI has no log folder for this project.");
    const sessionId = restoreLog(options.savedLog, folder);
    return { ...(await connection.open("session/load", { ...params, sessionId })), sessionId };
  } catch (error) {
    if (!connection.isAlive) throw error;
    // The CLI reports every sign-in problem alike here, even having none selected. `session/new` names the real one.
    throw new FailureError({ kind: "session-lost", message: messageOf(error) });
  }
}

function trimmingNotice({ commandFor }: Runtime, { credential }: Account): string {
  const message =
    "Gemini CLI has begun to cut older tool results and images out of this chat. Pi still shows them, but the model no longer sees them whole. Ask it to read again what it needs, or compact the chat.";
  const fix = credential?.signIn === "code-assist" ? undefined : switchMode("direct", "To keep them whole, run");
  return withFix({ message, fix }, commandFor);
}
