import { messageOf } from "../../../core/failure.ts";
import type { SessionControls } from "../../../core/limits.ts";
import { CAPABILITIES, type Policy, READ_ONLY } from "../../../core/policy.ts";
import { SETTINGS } from "../../../settings/schema.ts";
import { grant } from "../../../settings/value-types.ts";
import type { Host } from "../host.ts";
import { type ExtensionContext, parseArgs } from "../sdk.ts";
import { saveControls, saveWorktreeState, sessionControls, worktreeState } from "./state.ts";

const FLAGS = {
  "gemini-worktree": { type: "boolean", description: "Work in a git worktree of this session's own" },
  "gemini-read-only": { type: "boolean", description: "Let no model change files or run commands" },
  "gemini-permissions": { type: "string", description: "This session's permissions, such as terminal=ask" },
  "gemini-tools": { type: "string", description: "This session's tool mode: auto, direct, pi or native" },
} as const;

export function parseToolMode(text: string): SessionControls["toolMode"] {
  const { type } = SETTINGS.toolMode;
  const mode = type.parse(text);
  if (!mode) throw new Error(`The tool mode is ${type.expected}, not "${text}".`);
  return mode;
}

/** Reads `terminal=ask,webFetch=off`, and `terminal ask` too. */
export function parseGrants(text: string): Partial<Policy> {
  const words = text.trim().split(/[\s,=]+/);
  const grants: Partial<Policy> = {};
  for (let index = 0; index < words.length; index += 2) {
    const capability = CAPABILITIES.find((name) => name.toLowerCase() === words[index]?.toLowerCase());
    const value = grant.parse(words[index + 1]);
    if (!capability || value === undefined) {
      throw new Error(`A permission is one of ${CAPABILITIES.join(", ")}, and then ${grant.expected}, not "${text}".`);
    }
    grants[capability] = value;
  }
  return grants;
}

/** The flags hold for each session that this Pi opens. While one is wrong no prompt is sent, since it may be a limit. */
export function registerSessionFlags(host: Host): void {
  const { pi } = host;
  for (const [name, flag] of Object.entries(FLAGS)) pi.registerFlag(name, flag);
  let problem: string | undefined;
  const report = (text: string, ctx: ExtensionContext): void => {
    host.say(text, "error");
    if (!ctx.hasUI) process.exitCode = 1;
  };
  pi.on("session_start", ({ reason }, ctx) => {
    try {
      const flagged = flaggedControls(host);
      // These go on from a session in which the user may have changed what a flag set.
      if (reason === "reload" || reason === "fork") return;
      const { toolMode, policy } = sessionControls(ctx);
      const merged = flagged.policy ? { ...policy, ...flagged.policy } : policy;
      saveControls(host, ctx, { toolMode: flagged.toolMode ?? toolMode, policy: merged });
      const state = worktreeState(ctx);
      if (pi.getFlag("gemini-worktree") && !state.isIsolated)
        saveWorktreeState(pi, ctx, { ...state, isIsolated: true });
      const lost = reason === "startup" && swallowedPrompt();
      if (lost && ctx.mode === "tui") ctx.ui.setEditorText(lost.text);
      if (lost) report(`Pi took your prompt for the value of --${lost.flag}, and did not send it. Put it first.`, ctx);
    } catch (error) {
      problem = `${messageOf(error)} Nothing is sent until you start Pi with that flag corrected.`;
      if (ctx.hasUI) report(problem, ctx);
    }
  });
  pi.on("input", (_event, ctx) => {
    if (!problem) return undefined;
    report(problem, ctx);
    return { action: "handled" };
  });
}

function flaggedControls({ pi }: Host): SessionControls {
  const [tools, permissions] = [pi.getFlag("gemini-tools"), pi.getFlag("gemini-permissions")];
  const grants = typeof permissions === "string" ? parseGrants(permissions) : undefined;
  return {
    toolMode: typeof tools === "string" ? parseToolMode(tools) : undefined,
    policy: pi.getFlag("gemini-read-only") ? { ...grants, ...READ_ONLY } : grants,
  };
}

/** Pi gives the next word to any extension's flag, and drops it if the flag takes no value. */
function swallowedPrompt(): { flag: string; text: string } | undefined {
  const { unknownFlags } = parseArgs(process.argv.slice(2));
  for (const [flag, { type }] of Object.entries(FLAGS)) {
    const text = unknownFlags.get(flag);
    if (type === "boolean" && typeof text === "string") return { flag, text };
  }
  return undefined;
}
