import { allowanceOf, describePayer, payerOf } from "../../../accounts/sign-in.ts";
import { requireProgram } from "../../../backends/acp/program.ts";
import { agyAccount, agyProgram, chosenSignIn } from "../../../backends/antigravity/sign-in.ts";
import { knownModels } from "../../../features/chat/models.ts";
import type { Checkpoint } from "../../../sessions/checkpoint.ts";
import { checkpointName } from "../../../sessions/checkpoint-store.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";

export async function runAgyCommand(
  host: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string> {
  const { store } = host.runtime;
  const overview = chats.agyOverview;
  const { sessionId, chat } = overview;
  const signIn = chat.signIn ?? chosenSignIn(host.runtime);
  switch (args.toLowerCase()) {
    case "":
    case "status": {
      requireProgram(host.runtime, agyProgram(host.runtime));
      const checkpoint = sessionId === undefined ? undefined : store.get<Checkpoint>(checkpointName(sessionId));
      const isRunning = chat.conversation.agentProcess !== undefined;
      const { model, thinkingLevel } = ctx;
      return [
        `Conversation: ${checkpoint?.sessionId ?? "none yet"}`,
        `Model: ${model?.provider === chat.provider ? `${model.id}${model.reasoning ? `, ${thinkingLevel}` : ""}` : "none selected; pick one with /model"}`,
        `Turns: ${checkpoint?.prompts ?? 0}`,
        ...describePayer(payerOf(agyAccount(host.runtime, signIn), signIn)),
        ...(isRunning ? [] : ["agy is not running, so the sign-in is the one expected at its next start."]),
      ].join("\n");
    }
    case "reset": {
      if (chat.conversation.turn) throw new Error("agy is in the middle of a turn. Press Esc, then reset.");
      await chat.conversation.close();
      const resumable = overview.lastOnBranch;
      if (resumable !== undefined) store.delete(checkpointName(resumable));
      chats.statusLine.recordOutcome(chat.provider);
      overview.showHints();
      const history =
        allowanceOf(signIn) === "everything" ? ", and sends it this chat's history (/new starts without)" : "";
      return `The next turn starts a new agy conversation${history}.`;
    }
    case "models":
      await chats.discoverModels(chat);
      return knownModels(host.runtime, chat.agent.definition)
        .map(({ id, levels }) => `antigravity/${id}${levels?.length ? `  (${levels.join(", ")})` : ""}`)
        .join("\n");
    default:
      throw new Error("Use /agy, /agy reset or /agy models.");
  }
}
