// Which mode a chat runs in. The rule for `auto`: start the CLI only where it adds something.
import { isDirectlyUsable } from "../../accounts/credentials.ts";
import { geminiAccounts, isCliAvailable } from "../../accounts/gemini-accounts.ts";
import type { Account } from "../../core/account.ts";
import { AUTO_MODEL } from "../../core/models.ts";
import type { Settings } from "../../core/settings.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { SETTINGS } from "../../settings/schema.ts";
import type { ChatModes, ModeChoice, ToolMode } from "../agent.ts";
import { signInInProject } from "./sign-in.ts";

export const geminiChatModes = (runtime: Runtime): ChatModes => ({
  accounts: () => geminiAccounts(runtime),
  choose: (account, model) => chooseMode(runtime, account, model),
});

/** The mode that the user asked for, and the words for where they did. */
function askedMode({ sessionToolMode, settings }: Runtime): { toolMode: Settings["toolMode"]; asked: string } {
  const own = sessionToolMode?.();
  const toolMode = own ?? settings.current.toolMode;
  return { toolMode, asked: `${own ? "this session's tool mode" : "chat.tools"} is ${toolMode}` };
}

/** How the CLI has a model think in `native` mode, where no client can choose. It sends no level for a newer model. */
export function nativeThinking(model: string): string {
  if (model === AUTO_MODEL || /^(gemini-3|gemma-4)/.test(model)) return "high";
  return model.startsWith("gemini-2.5") ? "8k tokens" : "default";
}

/** The mode that the CLI runs in, if it runs. */
export function cliToolMode(runtime: Runtime, account: Account): ToolMode {
  const { toolMode } = askedMode(runtime);
  if (toolMode === "pi" || toolMode === "native") return toolMode;
  const isLicensed = account.credential?.signIn === "code-assist";
  return isLicensed && signInInProject(runtime, account) === "code-assist" ? "native" : "pi";
}

function chooseMode(runtime: Runtime, account: Account, model?: string): ModeChoice {
  const reason = whyCliIsNeeded(runtime, account, model);
  if (reason) return { mode: cliToolMode(runtime, account), reason };
  const { toolMode, asked } = askedMode(runtime);
  return { mode: "direct", reason: toolMode === "direct" ? asked : "a key or Cloud project needs no CLI" };
}

function whyCliIsNeeded(runtime: Runtime, { credential }: Account, model?: string): string | undefined {
  const { enabled, command, args, noDirect } = runtime.settings.current;
  const { toolMode, asked } = askedMode(runtime);
  if (!enabled) return "the provider is turned off";
  if (toolMode === "pi" || toolMode === "native") return asked;
  if (credential?.signIn === "code-assist") return "only Google's own program may present a Google sign-in";
  if (!isDirectlyUsable(credential)) return "no key or Cloud project is in sight, though the CLI may have one stored";
  if (toolMode === "direct") return undefined;
  if (noDirect) return `${SETTINGS.noDirect.env} is set`;
  const hasOwnArgs = args.some((arg) => arg !== "--acp" && arg !== "--experimental-acp");
  if (command !== SETTINGS.command.default || hasOwnArgs) return "you set your own command or arguments";
  return model === AUTO_MODEL && isCliAvailable(runtime) ? `the CLI picks the model for ${AUTO_MODEL}` : undefined;
}
