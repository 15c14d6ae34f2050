import { dirname } from "node:path";
import { once } from "../../core/lazy.ts";
import type { DeniedPath, Limits } from "../../core/limits.ts";
import { type Capability, capabilityOfPiTool, type Policy } from "../../core/policy.ts";
import { isReallyInside, realPath } from "../../runtime/paths.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { folderIn } from "../worktrees/worktrees.ts";
import { deniedPathsIn, isDenied, reachesInto, whyNotSearchable } from "./denied-paths.ts";

/** Pi's tools in one session, by name. */
export interface SessionTools {
  active: string[];
  /** Those that Pi was started with, active or not. */
  registered: string[];
}

/** What a session brings to its limits. The settings bring the rest. */
export interface SessionFacts {
  /** The folder that Pi's tools start in. */
  folder: string;
  tools: SessionTools;
  worktree?: Limits["worktree"];
  trusted: boolean;
  /** Where Pi saves the session, if it does. */
  file?: string;
  /** What the user has granted or ruled out for this session alone. It wins over the chat policy. */
  ownPolicy?: Partial<Policy>;
  /** In place of the chat policy. */
  policy?: Policy;
  /** In place of those in the settings. */
  deniedPaths?: DeniedPath[];
}

export const policyOf = (runtime: Runtime, session: Pick<SessionFacts, "policy" | "ownPolicy">): Policy => ({
  ...(session.policy ?? runtime.settings.current.chatPolicy),
  ...session.ownPolicy,
});

/** The one place that works out what a session may do. The narrowest limit wins. */
export function limitsOf(runtime: Runtime, session: SessionFacts): Limits {
  const { folder, tools, worktree, trusted, file, ownPolicy } = session;
  const policy = policyOf(runtime, session);
  const cwd = folderIn(worktree, folder);
  const deniedPaths =
    session.deniedPaths ?? [...new Set([folder, cwd])].flatMap((start) => deniedPathsIn(runtime, start));
  const inReach = once(() => deniedPaths.filter((denied) => reachesInto(cwd, denied)));
  return {
    cwd,
    worktree: worktree && { repository: worktree.repository, path: worktree.path },
    trusted,
    policy,
    ownPolicy,
    nativePolicy: narrowedTo(tools, policy),
    deniedPaths,
    get deniedInReach() {
      return inReach();
    },
    isDenied: (path) => isDenied(path, deniedPaths),
    whyNotSearchable: (searched) => whyNotSearchable(searched, deniedPaths),
    escapesWorktree: (path) =>
      worktree !== undefined && isReallyInside(worktree.repository, path) && !isReallyInside(worktree.path, path),
    isSessionFile: (path) =>
      file !== undefined && /\.jsonl$/i.test(realPath(path)) && dirname(realPath(path)) === dirname(realPath(file)),
  };
}

function narrowedTo({ active, registered }: SessionTools, policy: Policy): Policy {
  const has = (tools: string[], capability: Capability): boolean =>
    tools.some((tool) => capabilityOfPiTool(tool) === capability);
  // `ls` and `find` show no file's contents.
  const canRead = active.includes("read") || active.includes("grep");
  const canWrite = has(active, "filesystemWrite");
  // An extension that switches writing off, as a plan mode does, vets each of Pi's commands. It never sees an agent's.
  const isShellVetted = !canWrite && has(registered, "filesystemWrite");
  return {
    ...policy,
    filesystemRead: canRead && policy.filesystemRead,
    filesystemWrite: canWrite && policy.filesystemWrite,
    terminal: has(active, "terminal") && !isShellVetted && policy.terminal,
  };
}
