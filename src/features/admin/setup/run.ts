// From nothing to a working answer.
import { selectedSignIn } from "../../../accounts/cli-files.ts";
import { withSettings } from "../../../accounts/new-account.ts";
import { allowanceOf, PAYERS } from "../../../accounts/sign-in.ts";
import { antigravity } from "../../../backends/antigravity/definition.ts";
import { geminiCli } from "../../../backends/gemini-cli/definition.ts";
import type { Account } from "../../../core/account.ts";
import { FailureError } from "../../../core/failure.ts";
import { type Admin, agentOf } from "../admin.ts";
import { logIn } from "../login.ts";
import { type InteractiveAdmin, isInteractive, pick } from "../questions.ts";
import { addAccount, NOTHING_SAVED } from "./add-account.ts";
import { firstAnswer } from "./first-answer.ts";
import { type WayIn, waysIn } from "./ways-in.ts";

const TITLE = "Set up Gemini\nHow do you want to sign in? It ends with one short question, to see that it works.";
const ANTIGRAVITY = "Sign in to Antigravity (personal plans; needs agy; chat only)";

type Choice = [label: string, run: () => Promise<string | undefined>];

/** `more` are the host's own choices, which come last. */
export async function runSetup(admin: Admin, ...more: Choice[]): Promise<string | undefined> {
  if (!isInteractive(admin)) throw new Error("Setup asks questions, so run it at a terminal. Or set GEMINI_API_KEY.");
  const choices = waysIn(admin.runtime).map((way): Choice => [way.label, () => setUpAccount(admin, way)]);
  if (admin.chat)
    choices.push([ANTIGRAVITY, async () => finish(admin, antigravity.provider, await signInToAgy(admin))]);
  return (await pick(admin.ui, TITLE, [...choices, ...more]))?.();
}

async function setUpAccount(admin: InteractiveAdmin, way: WayIn): Promise<string> {
  const { runtime } = admin;
  const selected = () => selectedSignIn(runtime, { env: {} });
  const before = selected();
  const said = await addAccount(admin, way, "first");
  if (said) return `${await finish(admin, geminiCli.provider, said)} Any model can now use the gemini_* tools.`;
  // The CLI saves a choice in its own settings as soon as it is made, and that decides who pays.
  const after = selected();
  if (!after || after === before) return NOTHING_SAVED;
  const login = runtime.commandFor({ command: "login gemini" });
  return `${NOTHING_SAVED} But Gemini CLI is now set to use your ${PAYERS[after].label}. To change that, run ${login} and type /auth.`;
}

async function signInToAgy(admin: Admin): Promise<string> {
  const agent = agentOf(admin, antigravity);
  const account = agent.accounts()[0] as Account;
  const status = () => admin.ui.wait("Checking agy's sign-in…", () => agent.status(account, "sign-in"));
  let found = await status();
  if (found.state === "signed-out") {
    await logIn(admin, agent, account);
    found = await status();
  }
  if (found.state !== "ready" || !found.signIn) throw new Error(found.gap ?? "agy is not signed in.");
  if (allowanceOf(found.signIn) === "thin-chat") {
    return "agy is signed in. On a personal sign-in Google allows only what you type yourself, so no question was sent, and the gemini_* tools need another way in.";
  }
  const trial = withSettings(admin.runtime, { routes: ["agy"] });
  const result = await firstAnswer(admin, trial, { route: "agy", account: account.name });
  if (typeof result !== "string") throw new FailureError(result);
  return result;
}

async function finish({ chat }: Admin, provider: string, said: string): Promise<string> {
  chat?.onReady(provider);
  return chat ? `${said}\n${await chat.offer(provider)}` : said;
}
