import { basename } from "node:path";
import { oneLine, plural, someOf } from "../../../core/text.ts";
import { shownPath } from "../../../runtime/paths.ts";
import { type FoundWorktree, findWorktrees, isPrunable } from "../../../workspace/worktrees/old-worktrees.ts";
import { removeWorktree, worktreesFolder } from "../../../workspace/worktrees/worktrees.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { worktreeState } from "../session/state.ts";

const isOwn = ({ path }: FoundWorktree, ctx: ExtensionCommandContext): boolean =>
  path === worktreeState(ctx).worktree?.path;

/** Pi's own confirmation starts on Yes. */
export async function confirmDeletion(ctx: ExtensionCommandContext, title: string, message: string): Promise<boolean> {
  if (ctx.mode !== "tui") return ctx.ui.confirm(title, message);
  return (await ctx.ui.select(`${title}\n${message}`, ["No", "Yes, delete"])) === "Yes, delete";
}

function stateOf({ work }: FoundWorktree): string {
  if (!work) return "git cannot read it";
  if (work.isMerged) return "nothing unmerged";
  return work.unmergedFiles > 0 ? plural(work.unmergedFiles, "unmerged file") : "unmerged work";
}

export async function listWorktrees({ runtime }: Host, ctx: ExtensionCommandContext): Promise<string> {
  const found = await findWorktrees(worktreesFolder(runtime));
  if (found.length === 0) return "There are no worktrees.";
  const nameOf = ({ path }: FoundWorktree): string => oneLine(basename(path));
  const width = Math.max(...found.map((entry) => nameOf(entry).length));
  const rows = found.map((entry) => {
    const used = entry.idleDays === 0 ? "today" : `${plural(entry.idleDays, "day")} ago`;
    return `  ${nameOf(entry).padEnd(width)}  ${(isOwn(entry, ctx) ? "this chat" : used).padEnd(12)}  ${stateOf(entry)}`;
  });
  const old = found.filter((entry) => isPrunable(entry) && !isOwn(entry, ctx)).length;
  return [
    `Worktrees in ${shownPath(runtime, worktreesFolder(runtime))}:`,
    ...rows,
    ...(old > 0 ? [`/gemini-worktree prune deletes ${plural(old, "old one")} with nothing unmerged.`] : []),
  ].join("\n");
}

export async function pruneWorktrees(
  { runtime }: Host,
  ctx: ExtensionCommandContext,
  isConfirmed: boolean,
): Promise<string> {
  const findOld = async (): Promise<FoundWorktree[]> =>
    (await findWorktrees(worktreesFolder(runtime))).filter((entry) => isPrunable(entry) && !isOwn(entry, ctx));
  const namesOf = (entries: FoundWorktree[]): string => someOf(entries.map(({ path }) => basename(path)));
  let old = await findOld();
  if (old.length === 0) return "No worktree is both fully merged and unused for a day.";
  if (!isConfirmed) {
    const message = `${namesOf(old)}\nNothing is unmerged. The branches go too, and the files that git ignores.`;
    if (!(await confirmDeletion(ctx, `Delete ${plural(old.length, "old worktree")}?`, message))) {
      return `Nothing was deleted.${ctx.hasUI ? "" : " With nobody to ask, use /gemini-worktree prune confirm."}`;
    }
    // Another chat may have taken one up while the question was open.
    const shown = old.map(({ path }) => path);
    old = (await findOld()).filter(({ path }) => shown.includes(path));
  }
  for (const { work } of old) if (work) await removeWorktree(work.worktree);
  return old.length > 0 ? `Deleted ${namesOf(old)}.` : "Nothing was deleted.";
}
