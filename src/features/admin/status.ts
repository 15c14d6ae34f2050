import { DEFAULT_ACCOUNT, lackOfKey } from "../../accounts/gemini-accounts.ts";
import { AccountHealth, isQuota } from "../../accounts/health.ts";
import { describePayer, payerOf } from "../../accounts/sign-in.ts";
import type { Agent } from "../../backends/agent.ts";
import type { Account, Readiness } from "../../core/account.ts";
import { withFix } from "../../core/fix.ts";
import { formatDuration } from "../../core/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { toolsModel } from "../../toolbox/gemini.ts";
import type { Admin, CommandOutput } from "./admin.ts";
import { chatStatus } from "./chat-status.ts";
import { routeSummary, statusReport } from "./status-tool/run.ts";

export const STATES: Record<Readiness["state"], string> = {
  ready: "ready",
  unconfirmed: "installed, sign-in not confirmed",
  disabled: "turned off",
  banned: "disabled by Google",
  missing: "not installed",
  "too-old": "too old",
  hung: "installed, but slow or hung",
  silent: "installed, but ends without answering",
  "signed-out": "signed out",
  "turned-away": "signed in, but Google turns the account away",
};

const API = "Gemini API";

const MODES = {
  direct: "the API itself, with Pi's tools (direct)",
  pi: "Pi's tools through the CLI (pi)",
  native: "its own tools (native)",
};

const waysIn = (setup: string): string => `Which route suits you? ${setup} takes you through the first four.
- An API key (aistudio.google.com): chat and the gemini_* tools, with nothing to install.
- A Code Assist licence: the same, through Gemini CLI.
- A Google Cloud project: the same as a key.
- A free, AI Pro or Ultra account: agy, for thin chat only.
- Ultra, with nothing to install: Pi's own google-ai-ultra provider.`;

interface Checked {
  agent: Agent;
  account: Account;
  readiness: Readiness;
}

/** What is installed, who is signed in and who pays. It makes no model call and opens no browser. */
export async function status(admin: Admin): Promise<CommandOutput> {
  const { settings, store } = admin.runtime;
  const { sections, ...outcome } = await findings(admin);
  const storeLimitation = store.limitation();
  const files = [
    ...(storeLimitation ? [`Storage: ${storeLimitation}`] : []),
    [`Settings: ${settings.path}`, ...settings.problems.map((problem) => `  Fix: ${problem}`)].join("\n"),
  ];
  return { ...outcome, text: [...sections, ...files].join("\n\n") };
}

interface Findings extends Omit<CommandOutput, "text"> {
  sections: string[];
}

async function findings({ runtime, agents, ui, router, chat }: Admin): Promise<Findings> {
  const health = new AccountHealth(runtime);
  const check = async (agent: Agent, account: Account): Promise<Checked> => {
    return { agent, account, readiness: health.readiness(account, await chatStatus(agent, account, "sign-in")) };
  };
  const labels = agents.map(({ definition }) => definition.label);
  const [routes, ...checked] = await ui.wait(`Checking ${labels.join(" and ")}…`, async () =>
    Promise.all([
      (await router()).status(toolsModel(runtime.settings.current), chat ? "files" : "version"),
      ...agents.flatMap((agent) => agent.accounts().map((account) => check(agent, account))),
    ]),
  );
  const accounts = checked.map((each) => accountSection(runtime, each, health));
  const setup = runtime.commandFor({ command: "setup" });
  if (!chat) {
    // The tools are all that this host has, so their routes come first and decide the outcome.
    const { text, data } = statusReport(runtime, routes);
    const needsAttention = routes.every(({ rank }) => rank === undefined);
    return {
      sections: [text, ...accounts, ...(needsAttention ? [`To sign in, run ${setup}.`] : [])],
      data,
      needsAttention,
    };
  }
  for (const { agent, readiness } of checked) if (readiness.state === "ready") chat.onReady(agent.definition.provider);
  const canChat = checked.some(({ readiness: { state } }) => state === "ready" || state === "unconfirmed");
  const tools = `Tools: ${routeSummary(routes)} ${chat.routesCommand} lists every route.`;
  return { sections: [...accounts, tools, ...(canChat ? [] : [waysIn(setup)])] };
}

const withAccount = (title: string, { name }: Account): string =>
  name === DEFAULT_ACCOUNT ? title : `${title}, account ${name}`;

function accountSection(runtime: Runtime, { agent, account, readiness }: Checked, health: AccountHealth): string {
  const { name, label } = agent.definition;
  const { state, path, version, signIn, gap } = readiness;
  const choice = agent.modes?.choose(account);
  // A key needs no program, so one that is not installed is neither called ready nor asked for.
  const noKey = agent.modes && lackOfKey(runtime, account);
  if (noKey) return `${withAccount(API, account)}: not set up\n  Fix: ${withFix(noKey, runtime.commandFor)}`;
  const program = name === label ? name : `${name} (${label})`;
  const title = withAccount(choice?.mode === "direct" && !path ? API : program, account);
  const cooldowns = health.cooldowns(account).map((cooldown) => {
    const { model, until } = cooldown;
    const effect = isQuota(cooldown) ? "Out of quota" : "Tried last";
    return `${effect}: ${model}, until ${new Date(until).toLocaleString()} (${formatDuration(until - Date.now())})`;
  });
  const tools = `${MODES[choice?.mode ?? "native"]}${choice ? `, because ${choice.reason}` : ""}`;
  const usage = signIn && state !== "signed-out" && [...describePayer(payerOf(account, signIn)), `Chat uses: ${tools}`];
  const lines = [
    ...(path ? [`Found: ${path}${version ? `, version ${version}` : ""}`] : []),
    ...(usage || []),
    ...cooldowns,
    // Most people need one program or neither, so a missing one is no fault.
    ...(gap ? [state === "missing" ? gap : `Fix: ${gap}`] : []),
  ];
  const heading = health.refusal(account)?.code === "spend-limit" ? "at your spending limit" : STATES[state];
  return [`${title}: ${heading}`, ...lines.map((line) => `  ${line}`)].join("\n");
}
