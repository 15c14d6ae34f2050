// The worktrees that chats have left, in any project. Git and the folders themselves are the only record.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS } from "../../core/time.ts";
import { git } from "../git.ts";
import { isMerged, unmergedFiles } from "./merge.ts";
import { branchFor, type Worktree } from "./worktrees.ts";

export interface FoundWorktree {
  path: string;
  /** Whole days since a chat last used it. */
  idleDays: number;
  /** Absent if git cannot read it, as when its repository is gone. */
  work?: { worktree: Worktree; isMerged: boolean; unmergedFiles: number };
}

/** The most recently used comes first. */
export async function findWorktrees(folder: string): Promise<FoundWorktree[]> {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const found: FoundWorktree[] = [];
  for (const { name } of entries.filter((entry) => entry.isDirectory())) {
    const path = join(folder, name);
    const idleDays = Math.max(0, Math.floor((Date.now() - statSync(path).mtimeMs) / DAY_MS));
    found.push({ path, idleDays, work: await workIn(path).catch(() => undefined) });
  }
  return found.toSorted((a, b) => a.idleDays - b.idleDays);
}

/** One that was used today may have a chat running in it. */
export const isPrunable = ({ idleDays, work }: FoundWorktree): boolean => idleDays >= 1 && work?.isMerged === true;

async function workIn(path: string): Promise<FoundWorktree["work"]> {
  // Without this, git would answer for a repository further up, such as the user's home.
  if (!existsSync(join(path, ".git"))) return undefined;
  const repository = /^worktree (.*)/.exec(await git(path, "worktree", "list", "--porcelain"))?.[1] ?? "";
  const worktree = { repository, path, branch: branchFor(path), subfolder: "", owner: "" };
  return { worktree, isMerged: await isMerged(worktree), unmergedFiles: (await unmergedFiles(worktree)).length };
}
