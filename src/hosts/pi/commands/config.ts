import { CHAT_COMMANDS } from "../../../features/admin/chat-commands.ts";
import { isNothingSetUp } from "../../../features/admin/chat-status.ts";
import { runSetup } from "../../../features/admin/setup/run.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { adminOf } from "./admin.ts";
import { showSettingsScreen } from "./settings-screen.ts";
import { runSlashAdmin } from "./slash-admin.ts";

/** `/gemini-config`. Alone, in the TUI, it opens the settings screen, or setup if nothing is set up. */
export async function runConfigCommand(
  host: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string | undefined> {
  const admin = adminOf(host, chats, ctx);
  const run = async (line: string): Promise<string | undefined> => {
    const outcome = await runSlashAdmin(admin, line, CHAT_COMMANDS);
    // Without a UI, an error is what makes Pi exit with 1.
    if (outcome?.needsAttention && !ctx.hasUI) throw new Error(outcome.text);
    return outcome?.text;
  };
  try {
    await host.refreshKeys();
    if (args || ctx.mode !== "tui") return await run(args);
    const openSettings = () => showSettingsScreen({ host, admin, ctx }, run);
    const isAgentRunning = chats.all.some(({ conversation }) => conversation.agentProcess);
    const isNew = await isNothingSetUp(admin, isAgentRunning);
    return await (isNew ? runSetup(admin, ["Open the settings", openSettings]) : openSettings());
  } finally {
    await host.refreshKeys();
    await chats.statusLine.update();
  }
}
