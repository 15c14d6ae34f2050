// `/gemini-config setup`: from nothing to a working answer.
import { selectedSignIn } from "../../../../accounts/cli-files.ts";
import { withSettings } from "../../../../accounts/new-account.ts";
import { allowanceOf, PAYERS } from "../../../../accounts/sign-in.ts";
import { antigravity } from "../../../../backends/antigravity/definition.ts";
import { geminiCli } from "../../../../backends/gemini-cli/definition.ts";
import type { Account, Readiness, StatusDepth } from "../../../../core/account.ts";
import { DEFAULT_MODEL } from "../../../../core/models.ts";
import type { AgentChat } from "../../chat/agent-chat.ts";
import { chatStatus } from "../../chat/chat-status.ts";
import { logIn } from "../login.ts";
import { pick, withSpinner } from "../screens.ts";
import { addAccount, NOTHING_SAVED, type Setup } from "./add-account.ts";
import { firstAnswer } from "./first-answer.ts";
import { WAYS_IN, type WayIn } from "./ways-in.ts";

const TITLE = "Set up Gemini\nHow do you want to sign in? It ends with one short question, to see that it works.";
const ANTIGRAVITY = "Sign in to Antigravity (personal plans; needs agy; chat only)";

/** Whether every account lacks its program or its sign-in. A program is started only if its files leave that open. */
export async function isNothingSetUp({ chats, ctx }: Setup): Promise<boolean> {
  const statesAt = (depth: StatusDepth): Promise<Readiness["state"][]> =>
    Promise.all(
      chats.all.flatMap(({ agent }) =>
        agent.accounts().map(async (account) => (await chatStatus(agent, account, depth)).state),
      ),
    );
  const isAbsent = (state: Readiness["state"]): boolean => state === "missing" || state === "signed-out";
  const others = (await statesAt("files")).filter((state) => !isAbsent(state));
  if (others.length === 0) return true;
  const isRunning = chats.all.some(({ conversation }) => conversation.agentProcess);
  if (isRunning || others.some((state) => state !== "unconfirmed")) return false;
  return (await withSpinner(ctx, "Looking for a sign-in…", () => statesAt("sign-in"))).every(isAbsent);
}

/** `openSettings` adds a last choice, for a user who may have come for the settings. */
export async function runSetup(
  setup: Setup,
  openSettings?: () => Promise<string | undefined>,
): Promise<string | undefined> {
  if (!setup.ctx.hasUI) throw new Error("Setup asks questions, so run it in Pi's TUI. Or set GEMINI_API_KEY.");
  const choices = WAYS_IN.map((way): [string, () => Promise<string | undefined>] => [
    way.label,
    () => setUpAccount(setup, way),
  ]);
  choices.push([ANTIGRAVITY, async () => finish(setup, antigravity.provider, await signInToAgy(setup))]);
  if (openSettings) choices.push(["Open the settings", openSettings]);
  return (await pick(setup.ctx, TITLE, choices))?.();
}

async function setUpAccount(setup: Setup, way: WayIn): Promise<string> {
  const selected = () => selectedSignIn(setup.host.runtime, { env: {} });
  const before = selected();
  const said = await addAccount(setup, way, "first");
  if (said) return finish(setup, geminiCli.provider, said);
  // The CLI saves a choice in its own settings as soon as it is made, and that decides who pays.
  const after = selected();
  if (!after || after === before) return NOTHING_SAVED;
  return `${NOTHING_SAVED} But Gemini CLI is now set to use your ${PAYERS[after].label}. To change that, run /gemini-config login gemini and type /auth.`;
}

async function signInToAgy(setup: Setup): Promise<string> {
  const { host, ctx } = setup;
  const chat = setup.chats.find(antigravity.provider) as AgentChat;
  const account = chat.agent.accounts()[0] as Account;
  const status = () => withSpinner(ctx, "Checking agy's sign-in…", () => chat.agent.status(account, "sign-in"));
  let found = await status();
  if (found.state === "signed-out") {
    await logIn(host, chat, account, ctx);
    found = await status();
  }
  if (found.state !== "ready" || !found.signIn) throw new Error(found.gap ?? "agy is not signed in.");
  if (allowanceOf(found.signIn) === "thin-chat") {
    return "agy is signed in. On a personal sign-in Google allows only what you type yourself, so no question was sent, and the gemini_* tools need another way in.";
  }
  const trial = withSettings(host.runtime, { routes: ["agy"] });
  const result = await firstAnswer(setup, trial, { route: "agy", account: account.name });
  if (typeof result !== "string") throw new Error(result.message);
  return result;
}

async function finish(setup: Setup, provider: string, said: string): Promise<string> {
  setup.chats.statusLine.recordOutcome(provider);
  const isChatting = await offerToChat(setup, provider);
  const next = isChatting ? "Type a message to start." : `To chat with it, choose a ${provider} model with /model.`;
  const tools = provider === geminiCli.provider ? " Any model can now use the gemini_* tools." : "";
  return `${said}\n${next}${tools}`;
}

/** Moves the chat to `provider`, asking first if that leaves a model of the user's own. */
async function offerToChat({ host, chats, ctx }: Setup, provider: string): Promise<boolean> {
  const current = host.context()?.model;
  if (current?.provider === provider) return true;
  const model = ctx.modelRegistry.find(provider, DEFAULT_MODEL);
  if (!model) return false;
  const isUsersOwn = current && !chats.find(current.provider) && ctx.modelRegistry.hasConfiguredAuth(current);
  const change = `This session would move from ${current?.provider}/${current?.id} to ${provider}/${model.id}.`;
  if (isUsersOwn && !(await ctx.ui.confirm("Chat with Gemini now?", change))) return false;
  return host.pi.setModel(model);
}
