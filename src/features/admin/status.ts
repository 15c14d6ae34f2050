import { AccountHealth, isQuota } from "../../accounts/health.ts";
import { describePayer, payerOf } from "../../accounts/sign-in.ts";
import type { Agent } from "../../backends/agent.ts";
import type { Account, Readiness } from "../../core/account.ts";
import { formatDuration } from "../../core/text.ts";
import { toolsModel } from "../../toolbox/gemini.ts";
import type { Admin, AdminChat, Outcome } from "./admin.ts";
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
export async function status(admin: Admin): Promise<Outcome> {
  const { settings, store } = admin.runtime;
  const { sections, ...outcome } = await (admin.chat ? statusWithChat(admin, admin.chat) : statusOfTools(admin));
  const storeLimitation = store.limitation();
  const files = [
    ...(storeLimitation ? [`Storage: ${storeLimitation}`] : []),
    [`Settings: ${settings.path}`, ...settings.problems.map((problem) => `  Fix: ${problem}`)].join("\n"),
  ];
  return { ...outcome, text: [...sections, ...files].join("\n\n") };
}

interface Findings extends Omit<Outcome, "text"> {
  sections: string[];
}

/** With no chat, the routes are all that there is to show. */
async function statusOfTools({ runtime, router }: Admin): Promise<Findings> {
  const routes = await (await router()).status(toolsModel(runtime.settings.current));
  const { text, data } = statusReport(runtime, routes);
  const needsAttention = routes.every(({ rank }) => rank === undefined);
  const advice = needsAttention ? [`To sign in, run ${runtime.commandFor({ command: "setup" })}.`] : [];
  return { sections: [text, ...advice], data, needsAttention };
}

async function statusWithChat({ runtime, agents, ui, router }: Admin, chat: AdminChat): Promise<Findings> {
  const health = new AccountHealth(runtime);
  const check = async (agent: Agent, account: Account): Promise<Checked> => {
    return { agent, account, readiness: health.readiness(account, await chatStatus(agent, account, "sign-in")) };
  };
  const labels = agents.map(({ definition }) => definition.label);
  const [routes, ...checked] = await ui.wait(`Checking ${labels.join(" and ")}…`, async () =>
    Promise.all([
      (await router()).status(toolsModel(runtime.settings.current), "files"),
      ...agents.flatMap((agent) => agent.accounts().map((account) => check(agent, account))),
    ]),
  );
  for (const { agent, readiness } of checked) if (readiness.state === "ready") chat.onReady(agent.definition.provider);
  const canChat = checked.some(({ readiness: { state } }) => state === "ready" || state === "unconfirmed");
  return {
    sections: [
      ...checked.map((each) => accountSection(each, health)),
      `Tools: ${routeSummary(routes)} ${chat.routesCommand} lists every route.`,
      ...(canChat ? [] : [waysIn(runtime.commandFor({ command: "setup" }))]),
    ],
  };
}

function accountSection({ agent, account, readiness }: Checked, health: AccountHealth): string {
  const { name, label } = agent.definition;
  const { state, path, version, signIn, gap } = readiness;
  const title = [name === label ? name : `${name} (${label})`, account.name !== "default" && `account ${account.name}`];
  const cooldowns = health.cooldowns(account).map((cooldown) => {
    const { model, until } = cooldown;
    const effect = isQuota(cooldown) ? "Out of quota" : "Tried last";
    return `${effect}: ${model}, until ${new Date(until).toLocaleString()} (${formatDuration(until - Date.now())})`;
  });
  const choice = agent.modes?.choose(account);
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
  return [`${title.filter(Boolean).join(", ")}: ${heading}`, ...lines.map((line) => `  ${line}`)].join("\n");
}
