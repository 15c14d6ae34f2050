import { execa } from "execa";
import { Cooldowns } from "../../../accounts/cooldowns.ts";
import type { LoginCommand } from "../../../backends/agent.ts";
import type { Account } from "../../../core/account.ts";
import type { AgentChat } from "../chat/agent-chat.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";

/** What Ctrl+C and Ctrl+\ send. The terminal sends them to Pi as well as to the program that reads it. */
const KEYBOARD_SIGNALS = ["SIGINT", "SIGQUIT"] as const;
/** Gemini CLI asks for a code on the alternate screen, and stays there if it is interrupted. */
const LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l";

function usage(chats: Chats): string {
  const forms = chats.all.map(({ agent }) => {
    const names = agent.accounts().map(({ name }) => name);
    return `login ${agent.definition.loginNames[0]} (accounts: ${names.join(", ")})`;
  });
  return `Use /gemini-config ${forms.join(", or ")}.`;
}

function chatNamed(chats: Chats, name: string | undefined, ctx: ExtensionCommandContext): AgentChat | undefined {
  if (name === undefined) return chats.find(ctx.model?.provider) ?? chats.all[0];
  return chats.all.find(({ agent }) => agent.definition.loginNames.includes(name.toLowerCase()));
}

export async function runLoginCommand(
  host: Host,
  chats: Chats,
  [agentName, accountName]: string[],
  ctx: ExtensionCommandContext,
): Promise<void> {
  const chat = chatNamed(chats, agentName, ctx);
  const account = chat?.agent.accounts().find(({ name }) => accountName === undefined || name === accountName);
  if (!chat || !account) throw new Error(usage(chats));
  await logIn(host, chat, account, ctx);
}

/** Hands the terminal to a program's own login, and takes it back. The sign-in passes between the user and Google. */
export async function logIn(
  host: Host,
  chat: AgentChat,
  account: Account,
  ctx: ExtensionCommandContext,
): Promise<void> {
  const login = await chat.agent.loginCommand(account);
  if (ctx.mode !== "tui") {
    // Run by hand, the program would lack the account's variables and sign in another.
    const isPlain = Object.keys(account.env).length === 0;
    const fix = isPlain
      ? `Run this in one: ${[login.command, ...login.args].join(" ")}`
      : "Run this again in Pi's TUI.";
    throw new Error(`Signing in needs a terminal. ${fix}`);
  }
  if (!ctx.isIdle()) throw new Error("A turn is under way. Press Esc, then sign in.");

  // An agent loads the configuration of the folder that it starts in, and may offer to trust it. This one is empty.
  const folder = host.runtime.children.privateFolder();
  await ctx.ui
    .custom<void>(async (tui, _theme, _keys, done) => {
      tui.stop();
      await runInTerminal(login, folder.path);
      tui.start();
      tui.requestRender(true);
      done();
      return { render: () => [], invalidate() {} };
    })
    .finally(folder.remove);
  // A running program keeps the sign-in that it started with.
  await chat.conversation.close();
  new Cooldowns(host.runtime).endAll();
}

/** Never rejects, however the program ends. Unlike our own runs, this one may open a browser. */
async function runInTerminal({ file, args, env, hint }: LoginCommand, cwd: string): Promise<void> {
  const ignore = (): void => {};
  for (const signal of KEYBOARD_SIGNALS) process.on(signal, ignore);
  process.stdout.write(`\n${hint}\n`);
  await execa(file, args, { stdio: "inherit", reject: false, cwd, env });
  process.stdout.write(LEAVE_ALTERNATE_SCREEN);
  for (const signal of KEYBOARD_SIGNALS) process.off(signal, ignore);
}
