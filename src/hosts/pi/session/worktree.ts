import { FailureError, messageOf } from "../../../core/failure.ts";
import { shownPath } from "../../../runtime/paths.ts";
import { isMerged } from "../../../workspace/worktrees/merge.ts";
import { openWorktree, removeWorktree, type Worktree } from "../../../workspace/worktrees/worktrees.ts";
import { CARD, CARD_START } from "../entries/cards.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext } from "../sdk.ts";
import { saveWorktreeState, type WorktreeState, worktreeState } from "./state.ts";

/** The session's worktree. One that had to be made is saved in the session, and announced. */
export async function obtainWorktree(host: Host, ctx: ExtensionContext): Promise<Worktree> {
  try {
    const { worktree: saved, isIsolated = true } = worktreeState(ctx);
    const chat = { cwd: ctx.cwd, sessionId: ctx.sessionManager.getSessionId(), saved };
    const worktree = await openWorktree(host.runtime, chat, (text) => host.say(text, "warning"));
    if (worktree === saved) return saved;

    saveWorktreeState(host.pi, ctx, { isIsolated, worktree });
    if (!isIsolated) return worktree;
    host.say(
      `This chat works in ${shownPath(host.runtime, worktree.path)}, on branch ${worktree.branch}. Your uncommitted changes are not in it. /gemini-worktree diff, merge, discard or leave.`,
      "warning",
    );
    return worktree;
  } catch (error) {
    const message = `No worktree could be used. ${messageOf(error)} To work in place, run /gemini-worktree leave, and for new chats /gemini-config set isolation none.`;
    throw new FailureError({ kind: "invalid", message });
  }
}

/** Takes back a new worktree, unless an agent has used a tool in it or git finds work there. */
export async function dropIfUntouched(host: Host, ctx: ExtensionContext, worktree: Worktree): Promise<void> {
  const entries = ctx.sessionManager.getEntries().filter((entry) => entry.type === "custom");
  const made = entries.findIndex(({ data }) => (data as WorktreeState | undefined)?.worktree?.path === worktree.path);
  if (entries.slice(made).some(({ customType }) => customType === CARD || customType === CARD_START)) return;
  try {
    if (!(await isMerged(worktree))) return;
    await removeWorktree(worktree);
    saveWorktreeState(host.pi, ctx, { isIsolated: true });
    host.say("Nothing ran, so the new worktree was removed. The next prompt makes another.");
  } catch (error) {
    host.say(`The unused worktree could not be removed. ${messageOf(error)}`, "warning");
  }
}
