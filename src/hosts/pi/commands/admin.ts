// What Pi gives the admin commands.

import { createRouter } from "../../../app.ts";
import { geminiCli } from "../../../backends/gemini-cli/definition.ts";
import { DEFAULT_MODEL } from "../../../core/models.ts";
import type { Admin, AdminChat } from "../../../features/admin/admin.ts";
import { exportTo } from "../../../features/admin/results.ts";
import { knownModels } from "../../../features/chat/models.ts";
import { type ResultListing, resultAsMarkdown } from "../../../features/results/manage.ts";
import { showDashboard } from "../antigravity/dashboard.ts";
import type { Chats } from "../chat/chats.ts";
import { googleModels, type Host } from "../host.ts";
import { type ExtensionCommandContext, VERSION } from "../sdk.ts";
import { uiOf } from "./screens.ts";

export const adminOf = (host: Host, chats: Chats, ctx: ExtensionCommandContext): Admin => ({
  runtime: host.runtime,
  ui: uiOf(ctx, host.say),
  cwd: ctx.cwd,
  sessionId: ctx.sessionManager.getSessionId(),
  agents: chats.all.map(({ agent }) => agent),
  router: host.router,
  createRouter: (runtime) => createRouter(runtime, host.backoffMs),
  browse: ctx.mode === "tui" ? (listing) => browse(host, ctx, listing) : undefined,
  chat: chatOf(host, chats, ctx),
});

const chatOf = (host: Host, chats: Chats, ctx: ExtensionCommandContext): AdminChat => ({
  routesCommand: "/gcs status",
  provider: ctx.model?.provider,
  knowsModel: (id) => googleModels().has(id) || knownModels(host.runtime, geminiCli).some((known) => known.id === id),
  onReady: (provider) => chats.statusLine.recordOutcome(provider),
  onLogin: async (provider) => chats.find(provider)?.conversation.close(),
  offer: async (provider) =>
    (await moveChatTo(host, chats, ctx, provider))
      ? "Type a message to start."
      : `To chat with it, choose a ${provider} model with /model.`,
  async planChecks() {
    const { planChecksOf } = await import("./check.ts");
    const plans = await Promise.all(chats.all.map((chat) => planChecksOf(host, chat, ctx)));
    return [{ checks: [], programs: [`Pi ${VERSION}`], leftOut: [] }, ...plans];
  },
});

/** Asks first if that leaves a model of the user's own. */
async function moveChatTo(host: Host, chats: Chats, ctx: ExtensionCommandContext, provider: string): Promise<boolean> {
  const current = host.context()?.model;
  if (current?.provider === provider) return true;
  // Pi moves only to a provider that it takes to be set up.
  await host.refreshKeys();
  const model = ctx.modelRegistry.find(provider, DEFAULT_MODEL);
  if (!model) return false;
  const isUsersOwn = current && !chats.find(current.provider) && ctx.modelRegistry.hasConfiguredAuth(current);
  const change = `This session would move from ${current?.provider}/${current?.id} to ${provider}/${model.id}.`;
  if (isUsersOwn && !(await ctx.ui.confirm("Chat with Gemini now?", change))) return false;
  return host.pi.setModel(model);
}

const browse = ({ runtime }: Host, ctx: ExtensionCommandContext, { title, entries }: ResultListing): Promise<void> =>
  showDashboard(ctx, {
    title,
    empty: "There are none.",
    startAt: "top",
    scan: () => ({ rows: entries }),
    idOf: ({ responseId }) => responseId,
    label: ({ subject, facts }) => [subject, facts],
    open: ({ responseId }) => resultAsMarkdown(runtime, responseId),
    actions: [{ key: "e", name: "export", run: ({ responseId }) => exportTo({ runtime, cwd: ctx.cwd }, responseId) }],
  });
