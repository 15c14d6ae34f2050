import { createRouter, createRuntime } from "../../app.ts";
import { geminiCli } from "../../backends/gemini-cli/definition.ts";
import type { Account } from "../../core/account.ts";
import { explain } from "../../core/failure.ts";
import { once } from "../../core/lazy.ts";
import { printable } from "../../core/text.ts";
import type { Router } from "../../routing/router.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { problemReporter } from "../../settings/problems.ts";
import { registerCommandOutput } from "./entries/command-output.ts";
import { readHostKeys } from "./providers/host-keys.ts";
import {
  type ExtensionAPI,
  type ExtensionCommandContext,
  type ExtensionContext,
  getBuiltinModels,
  registerSessionResourceCleanup,
} from "./sdk.ts";
import { sessionControls } from "./session/state.ts";
import { SubAgentGuard } from "./session/sub-agents.ts";
import { questionsOf, slashCommandFor } from "./ui.ts";

export type Level = "info" | "warning" | "error";

/** Pi and this machine, as every feature needs them, for the life of one Pi session. */
export interface Host {
  pi: ExtensionAPI;
  runtime: Runtime;
  subAgents: SubAgentGuard;
  /** The session's context, from its start until its shutdown. */
  context(): ExtensionContext | undefined;
  /** Tells the user something, in whichever mode Pi runs. */
  say(text: string, level?: Level): void;
  /** The first wait before a retry, which is Pi's own setting. */
  backoffMs(): number;
  /** Reads Pi's saved keys again. Pi announces no change to them, so this precedes each use of an account. */
  refreshKeys(): Promise<void>;
  /** Runs as a part of each `refreshKeys`. */
  onKeysRead(listener: () => Promise<void>): void;
  router(): Promise<Router>;
  /** Asks the user, if there is one, before a chat sends the account's key to an endpoint that is new to it. */
  askAboutEndpoint(account: Account, signal?: AbortSignal): Promise<void>;
  /** Runs at shutdown, before the store closes. */
  onClose(close: () => unknown): void;
  /** Registers a command. What `run` returns or throws is said to the user. */
  command(name: string, command: SlashCommand): void;
}

export interface SlashCommand {
  description: string;
  /** Whole argument strings to offer while the user types. */
  completions?: readonly string[];
  run(args: string, ctx: ExtensionCommandContext): Promise<string | undefined>;
}

const PI_BACKOFF_MS = 2000;

export const googleModels = once(() => new Map(getBuiltinModels("google").map((model) => [model.id, model])));

/** A session's id would not tell, since two can be open on one file. */
function isDisposedOf(pi: ExtensionAPI): boolean {
  try {
    pi.getSettings();
    return false;
  } catch {
    return true;
  }
}

export function createHost(pi: ExtensionAPI): Host {
  let context: ExtensionContext | undefined;
  const unsaid: [string, Level][] = [];
  const keyListeners: (() => Promise<void>)[] = [];
  const showAnswer = registerCommandOutput(pi);
  const closers: (() => unknown)[] = [];

  const say = (text: string, level: Level = "info"): void => {
    if (!context) unsaid.push([text, level]);
    else if (context.hasUI) context.ui.notify(printable(text), level);
    // Pi keeps stdout for the answer in print and JSON mode, and shows no notifications there.
    else process.stderr.write(`${printable(text)}\n`);
  };
  const show = (answer: string): void => (context?.mode === "tui" ? showAnswer(answer) : say(answer));
  const runtime = createRuntime(process.env, (text) => say(text, "warning"), undefined, slashCommandFor);
  runtime.sessionToolMode = () => context && sessionControls(context).toolMode;
  const consent = once(async () => new (await import("../../accounts/consent.ts")).Consent(runtime));
  const backoffMs = (): number => (context && pi.getSettings().retry?.baseDelayMs) ?? PI_BACKOFF_MS;
  const refreshKeys = async (): Promise<void> => {
    if (context) runtime.hostKeys = await readHostKeys(context.modelRegistry, geminiCli.provider);
    for (const listener of keyListeners) await listener();
  };
  const router = once(async () => {
    const router = await createRouter(runtime, backoffMs);
    closers.push(() => router.close());
    return router;
  });

  const sayNewProblems = problemReporter(runtime.settings, (text) => say(text, "warning"));
  const close = once(async (): Promise<void> => {
    await Promise.allSettled(closers.map(async (close) => close()));
    context = undefined;
    runtime.close();
  });
  // Pi's SDK starts a session with no event unless it binds its extensions, and ends it with none at all.
  const closeOnDisposal = once(() => {
    const stopListening = registerSessionResourceCleanup(() => {
      if (!isDisposedOf(pi)) return;
      context = undefined;
      void close();
    });
    closers.push(stopListening);
  });
  pi.on("session_start", closeOnDisposal);
  pi.on("before_agent_start", closeOnDisposal);
  pi.on("before_agent_start", sayNewProblems);
  pi.on("session_start", (_event, ctx) => {
    context = ctx;
    sayNewProblems();
    for (const [text, level] of unsaid.splice(0)) say(text, level);
  });
  pi.on("session_shutdown", close);

  return {
    pi,
    runtime,
    subAgents: new SubAgentGuard(pi),
    context: () => context,
    say,
    backoffMs,
    refreshKeys,
    onKeysRead: (listener) => keyListeners.push(listener),
    router: () => refreshKeys().then(router),
    askAboutEndpoint: async (account, signal) =>
      (await consent()).toEndpoint(account, { ...questionsOf(context, signal), signal }),
    onClose: (close) => closers.push(close),
    command: (name, command) => pi.registerCommand(name, asPiCommand(command, show, say)),
  };
}

function asPiCommand(
  { description, completions = [], run }: SlashCommand,
  show: (answer: string) => void,
  say: Host["say"],
): Parameters<ExtensionAPI["registerCommand"]>[1] {
  return {
    description,
    getArgumentCompletions(typed) {
      const matches = completions.filter((value) => value.startsWith(typed) && value !== typed);
      // What could be run as it stands offers nothing more, or Enter would pick something longer.
      return typed === "" || completions.includes(typed) ? null : matches.map((value) => ({ value, label: value }));
    },
    async handler(args, ctx) {
      try {
        const answer = await run(args.trim(), ctx);
        if (answer) show(answer);
      } catch (error) {
        say(explain(error, slashCommandFor), "error");
        if (!ctx.hasUI) process.exitCode = 1;
      }
    },
  };
}
