import { AccountHealth, isQuota } from "../../../accounts/health.ts";
import { describePayer, payerOf } from "../../../accounts/sign-in.ts";
import type { Account, Readiness } from "../../../core/account.ts";
import { formatDuration } from "../../../core/text.ts";
import { routeSummary } from "../../../features/admin/status-tool/run.ts";
import { toolsModel } from "../../../toolbox/gemini.ts";
import type { AgentChat } from "../chat/agent-chat.ts";
import { chatStatus } from "../chat/chat-status.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";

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

const WAYS_IN = `Which route suits you? /gemini-config setup takes you through the first four.
- An API key (aistudio.google.com): chat and the gemini_* tools, with nothing to install.
- A Code Assist licence: the same, through Gemini CLI.
- A Google Cloud project: the same as a key.
- A free, AI Pro or Ultra account: agy, for thin chat only.
- Ultra, with nothing to install: Pi's own /login google-ai-ultra.`;

interface Checked {
  chat: AgentChat;
  account: Account;
  readiness: Readiness;
}

/** What is installed, who is signed in and who pays. It makes no model call and opens no browser. */
export async function doctor(host: Host, chats: Chats): Promise<string> {
  const { path, problems, current } = host.runtime.settings;
  const health = new AccountHealth(host.runtime);
  const router = await host.router();
  const check = async (chat: AgentChat, account: Account): Promise<Checked> => {
    return { chat, account, readiness: health.readiness(account, await chatStatus(chat.agent, account, "sign-in")) };
  };
  const labels = chats.all.map(({ backend }) => backend.label);
  host.context()?.ui.setWidget("pi-gemini-doctor", [`Checking ${labels.join(" and ")}…`]);
  const [routes, ...checked] = await Promise.all([
    router.status(toolsModel(current), "files"),
    ...chats.all.flatMap((chat) => chat.agent.accounts().map((account) => check(chat, account))),
  ]).finally(() => host.context()?.ui.setWidget("pi-gemini-doctor", undefined));
  for (const { chat, readiness } of checked) {
    if (readiness.state === "ready") chats.statusLine.recordOutcome(chat.provider);
  }

  const storeLimitation = host.runtime.store.limitation();
  const canChat = checked.some(({ readiness: { state } }) => state === "ready" || state === "unconfirmed");
  return [
    ...checked.map((each) => accountSection(each, health)),
    `Tools: ${routeSummary(routes)} /gcs status lists every route.`,
    ...(storeLimitation ? [`Storage: ${storeLimitation}`] : []),
    [`Settings: ${path}`, ...problems.map((problem) => `  Fix: ${problem}`)].join("\n"),
    ...(canChat ? [] : [WAYS_IN]),
  ].join("\n\n");
}

function accountSection({ chat, account, readiness }: Checked, health: AccountHealth): string {
  const { name, label } = chat.agent.definition;
  const { state, path, version, signIn, gap } = readiness;
  const title = [name === label ? name : `${name} (${label})`, account.name !== "default" && `account ${account.name}`];
  const cooldowns = health.cooldowns(account).map((cooldown) => {
    const { model, until } = cooldown;
    const effect = isQuota(cooldown) ? "Out of quota" : "Tried last";
    return `${effect}: ${model}, until ${new Date(until).toLocaleString()} (${formatDuration(until - Date.now())})`;
  });
  const choice = chat.agent.modes?.choose(account);
  const tools = `${MODES[choice?.mode ?? chat.backend.toolMode(account)]}${choice ? `, because ${choice.reason}` : ""}`;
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
