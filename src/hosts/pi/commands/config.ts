import type { Readiness, StatusDepth } from "../../../core/account.ts";
import type { Admin } from "../../../features/admin/admin.ts";
import { chatStatus } from "../../../features/admin/chat-status.ts";
import { runSetup } from "../../../features/admin/setup/run.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { adminOf } from "./admin.ts";
import { CHAT_COMMANDS } from "./chat-commands.ts";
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
    const isNew = await isNothingSetUp(admin, chats);
    return await (isNew ? runSetup(admin, ["Open the settings", openSettings]) : openSettings());
  } finally {
    await host.refreshKeys();
    await chats.statusLine.update();
  }
}

/** Whether every account lacks its program or its sign-in. A program is started only if its files leave that open. */
async function isNothingSetUp({ agents, ui }: Admin, chats: Chats): Promise<boolean> {
  const statesAt = (depth: StatusDepth): Promise<Readiness["state"][]> =>
    Promise.all(
      agents.flatMap((agent) =>
        agent.accounts().map(async (account) => (await chatStatus(agent, account, depth)).state),
      ),
    );
  const isAbsent = (state: Readiness["state"]): boolean => state === "missing" || state === "signed-out";
  const others = (await statesAt("files")).filter((state) => !isAbsent(state));
  if (others.length === 0) return true;
  const isRunning = chats.all.some(({ conversation }) => conversation.agentProcess);
  if (isRunning || others.some((state) => state !== "unconfirmed")) return false;
  return (await ui.wait("Looking for a sign-in…", () => statesAt("sign-in"))).every(isAbsent);
}
