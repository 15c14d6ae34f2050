import { loadAgents } from "../../../app.ts";
import type { AgentDefinition } from "../../../backends/agent.ts";
import type { Host } from "../host.ts";
import { Chats } from "./chats.ts";
import { isDirectReply, type SharedChat } from "./shared-chat.ts";

export async function openChats(
  host: Host,
  shared: SharedChat,
  register: (agent: AgentDefinition) => void,
): Promise<Chats> {
  const chats = new Chats(host, await loadAgents(host.runtime), shared, register);
  followRuns(host, chats);
  host.onClose(() => chats.close());
  return chats;
}

/** Keeps the conversations informed of what Pi does around the provider calls. */
function followRuns(host: Host, chats: Chats): void {
  const { pi } = host;

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    for (const { provider, conversation } of chats.all) {
      if (provider !== message.provider || isDirectReply(message)) conversation.turn?.stop();
    }
  });

  // A hook that ends the run leaves a turn parked, with no further call and no abort.
  pi.on("agent_settled", () => {
    for (const { conversation } of chats.all) conversation.turn?.stop();
    chats.typed.forget();
    chats.agyOverview.showHints();
  });

  // In thin chat the agent keeps the history itself, and may not be asked for a summary.
  pi.on("session_before_compact", async ({ reason }, ctx) => {
    const chat = chats.find(ctx.model?.provider);
    if (!chat || !(await chat.isThin())) return undefined;
    if (reason === "manual")
      host.say(`Nothing to compact: on a personal Google sign-in, ${chat.backend.label} keeps its own history.`);
    return { cancel: true };
  });

  const ctx = host.context();
  if (ctx) chats.typed.watch(ctx);
  pi.on("input", async (event, ctx) => {
    const isTyped = chats.typed.recordInput(event);
    const chat = chats.find(ctx.model?.provider);
    const isFromCommandLine = event.source === "interactive" && ctx.mode === "tui" && !chats.typed.hasSeenKeys;
    const isSteering = event.streamingBehavior === "steer";
    if (!chat || !(isFromCommandLine || isSteering)) return undefined;
    const isBarred = !isTyped && (await chat.isThin());
    if (isBarred && isFromCommandLine && !event.images?.length && ctx.ui.getEditorText() === "") {
      ctx.ui.setEditorText(event.text);
      host.say(
        `On a personal Google sign-in, ${chat.backend.label} takes only what you send from the editor. Press Enter to send this.`,
      );
      return { action: "handled" };
    }
    if (isSteering && !isBarred) void chat.steerOnceQueued();
    return undefined;
  });
}
