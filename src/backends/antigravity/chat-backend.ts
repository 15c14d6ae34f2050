import { join, resolve } from "node:path";
import { FailureError } from "../../core/failure.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { capabilityOfActivity } from "../../workspace/policy/capabilities.ts";
import { escapesWorktree, isDenied, isReallyInside } from "../../workspace/policy/denied-paths.ts";
import type { Workspace } from "../../workspace/policy/workspace.ts";
import type { ToolGuard } from "../acp/session.ts";
import type { ChatBackend } from "../agent.ts";
import { backgroundTasks, conversationFolder } from "./disk.ts";
import type { Family } from "./models.ts";
import { MAX_PROMPT_BYTES, startAgy } from "./process.ts";
import { agyAccount, agyFingerprint, dataFolders, fallbackSignIn } from "./sign-in.ts";

export function agyChatBackend(runtime: Runtime, onModels: (families: Family[]) => void): ChatBackend {
  return {
    provider: "antigravity",
    label: "agy",
    bridgedCallLimitMs: 180_000,
    maxPromptBytes: MAX_PROMPT_BYTES,
    // agy 1.5.8 is reported to take 720 KB and to fail at 760 KB.
    maxInstructionBytes: 680_000,
    resumesSessions: true,
    freesSessions: true,
    acceptsPromptMidTurn: true,
    sideCallMode: "native",
    listsModelsAtStart: true,
    accounts: () => [agyAccount(runtime)],
    fallbackSignIn: () => fallbackSignIn(runtime),
    usesBridge: () => runtime.settings.current.agyBridge,
    toolMode: () => "native",
    maxContextTokens: () => Number.POSITIVE_INFINITY,
    bridgeAdvice: () =>
      "agy reaches them through a small script that connects to 127.0.0.1, so check that nothing blocks it.",
    backgroundTasks(sessionId) {
      const folder = conversationFolder(runtime, sessionId);
      return folder ? backgroundTasks(folder) : [];
    },
    fingerprint: () => agyFingerprint(runtime),
    async start({ workspace }, bridge, signal) {
      if (workspace && workspace.policy.filesystemRead !== true) {
        const message =
          "agy reads the project without asking, so the chat policy cannot hold. Run /gemini-config permissions chat filesystemRead on, or use a gemini-acp model.";
        throw new FailureError({ kind: "invalid", message });
      }
      const agy = await startAgy(
        runtime,
        { cwd: workspace?.cwd, bridge, toolGuard: toolGuardFor(runtime, workspace) },
        signal,
      );
      if (agy.families.length > 0) onModels(agy.families);
      return agy;
    },
  };
}

/** agy takes no deny rules from a client, and does not ask about what its own settings allow. */
const toolGuardFor =
  (runtime: Runtime, workspace: Workspace | undefined): ToolGuard =>
  ({ kind, tool, paths }) => {
    const capability = capabilityOfActivity(kind);
    if (!capability || !workspace) return undefined;
    const isOffLimits = (path: string): boolean =>
      isDenied(path, workspace.deniedPaths) ||
      (kind === "edit" && escapesWorktree(resolve(workspace.cwd, path), workspace));
    const isForbidden = workspace.policy[capability] !== true || paths.some(isOffLimits);
    // Its plans and other artifacts are its own to keep.
    const isArtifact = (path: string): boolean =>
      dataFolders(runtime).some((data) => isReallyInside(join(data, "brain"), path));
    if (!isForbidden || (kind === "edit" && paths.length > 0 && paths.every(isArtifact))) return undefined;
    const message = `agy ran ${tool} without asking, against the chat policy, the denied paths or the worktree, so the turn was stopped. Check the allow rules in agy's own settings.`;
    return { kind: "invalid", message };
  };
