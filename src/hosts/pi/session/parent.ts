// What a session hands down to those that it starts, such as sub-agents. Pi's tools start their children from its
// environment, so that is where it goes.
import { jsonIn } from "../../../core/json.ts";
import type { SessionControls } from "../../../core/limits.ts";
import type { Worktree } from "../../../workspace/worktrees/worktrees.ts";
import type { ExtensionContext } from "../sdk.ts";

const PARENT = "PI_GEMINI_PARENT_SESSION";

interface Bequest {
  worktree?: Worktree;
  controls?: SessionControls;
}

interface Parent extends Bequest {
  pid: number;
  sessionId: string;
  sessionFile?: string;
}

export const parentInEnv = (): Parent | undefined => jsonIn(process.env[PARENT] ?? "") as Parent | undefined;

/** Absent unless that session started this one. */
export function parentOf({ sessionManager }: ExtensionContext): Parent | undefined {
  const parent = parentInEnv();
  if (!parent) return undefined;
  const startedBy = sessionManager.getHeader()?.parentSession;
  return parent.pid !== process.pid || (startedBy !== undefined && startedBy === parent.sessionFile)
    ? parent
    : undefined;
}

export function handDown(ctx: ExtensionContext, { worktree, controls }: Bequest): void {
  const [sessionId, sessionFile] = [ctx.sessionManager.getSessionId(), ctx.sessionManager.getSessionFile()];
  // A runner of background sub-agents holds several sessions, which must all go on finding the parent's.
  const parent = parentOf(ctx) ?? { pid: process.pid, sessionId, sessionFile };
  if (worktree || controls) process.env[PARENT] = JSON.stringify({ worktree, ...parent, controls } satisfies Parent);
  else if (parentInEnv()?.sessionId === sessionId) delete process.env[PARENT];
}
