import { execa } from "execa";
import { Cooldowns } from "../../accounts/cooldowns.ts";
import type { Agent, LoginCommand } from "../../backends/agent.ts";
import type { Account } from "../../core/account.ts";
import type { Admin, CommandOutput } from "./admin.ts";
import { status } from "./status.ts";
import { keywords, UsageError } from "./words.ts";

/** What Ctrl+C and Ctrl+\ send. The terminal sends them to us as well as to the program that reads it. */
const KEYBOARD_SIGNALS = ["SIGINT", "SIGQUIT"] as const;
/** Gemini CLI asks for a code on the alternate screen, and stays there if it is interrupted. */
const LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l";

export async function runLogin(admin: Admin, words: string[]): Promise<CommandOutput> {
  const { agents, chat } = admin;
  const [agentName] = keywords(words, 2);
  const agent = agentName
    ? agents.find(({ definition }) => definition.loginNames.includes(agentName))
    : (agents.find(({ definition }) => definition.provider === chat?.provider) ?? agents[0]);
  if (!agent) throw new UsageError(`There is no program "${words[0]}" to sign in to.`);
  const accounts = agent.accounts();
  const account = accounts.find(({ name }) => words[1] === undefined || name === words[1]);
  if (!account) throw new UsageError(`The accounts are: ${accounts.map(({ name }) => name).join(", ")}.`);
  await logIn(admin, agent, account);
  return status(admin);
}

/** Hands the terminal to a program's own login, and takes it back. The sign-in passes between the user and Google. */
export async function logIn({ runtime, ui, chat }: Admin, agent: Agent, account: Account): Promise<void> {
  const login = await agent.loginCommand(account);
  if (!ui.lendTerminal) {
    // Run by hand, the program would lack the account's variables and sign in another.
    const isPlain = Object.keys(account.env).length === 0;
    const fix = isPlain ? `Run this in one: ${[login.command, ...login.args].join(" ")}` : "Run this again in one.";
    throw new Error(`Signing in needs a terminal. ${fix}`);
  }
  // An agent loads the configuration of the folder that it starts in, and may offer to trust it. This one is empty.
  const folder = runtime.children.privateFolder();
  await ui.lendTerminal(() => runInTerminal(login, folder.path)).finally(folder.remove);
  await chat?.onLogin(agent.definition.provider);
  new Cooldowns(runtime).endAll();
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
