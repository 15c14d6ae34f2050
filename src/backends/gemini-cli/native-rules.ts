// The chat policy as Gemini CLI's own rules, for when it uses its own tools. It runs reads and "safe" commands without
// asking, so answering its questions would restrict little.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { FailureError } from "../../core/failure.ts";
import type { DeniedPath, Limits } from "../../core/limits.ts";
import { CAPABILITIES, type Capability, capabilityOfActivity, type Policy } from "../../core/policy.ts";
import { isInside, spellingsOf } from "../../runtime/paths.ts";
import type { ToolGuard } from "../acp/session.ts";
import type { Rule } from "./isolated-cli.ts";
import { switchMode } from "./switch-mode.ts";
import { TOOL_KINDS } from "./translator.ts";
import { policyFilesIn, userRulesFor } from "./user-rules.ts";

const SYSTEM_POLICIES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli/policies",
  win32: "C:\\ProgramData\\gemini-cli\\policies",
};

const toolsNeeding = (capability: Capability): string[] =>
  Object.entries(TOOL_KINDS).flatMap(([tool, kind]) => (capabilityOfActivity(kind) === capability ? [tool] : []));

/** Below the user's own rules, which are below our denials. */
const ASK_PRIORITY = 1;

/** A rule sees a path only as it is spelled. Where a denied path is in reach, asking about each read lets us follow links. */
const policyForCli = ({ nativePolicy, deniedInReach }: Limits): Policy =>
  nativePolicy.filesystemRead && deniedInReach.length > 0 ? { ...nativePolicy, filesystemRead: "ask" } : nativePolicy;

/** The user's own rules, from `folder`, for the tools that we make the CLI ask about. */
export function keptUserRules(limits: Limits, folder: string): Rule[] {
  const policy = policyForCli(limits);
  const asked = CAPABILITIES.filter((capability) => policy[capability] === "ask").flatMap(toolsNeeding);
  return userRulesFor(asked, folder, ASK_PRIORITY + 1);
}

/** An allowed capability gets no rule, so that the user's own deny rules still hold. */
export function nativeRules(limits: Limits): Rule[] {
  const { deniedPaths, deniedInReach: inReach, cwd } = limits;
  const policy = policyForCli(limits);
  const restricted = CAPABILITIES.filter((capability) => policy[capability] !== true);
  const rules = restricted.map(
    (capability): Rule => ({
      toolName: toolsNeeding(capability),
      decision: policy[capability] ? "ask_user" : "deny",
      priority: policy[capability] ? ASK_PRIORITY : 900,
      // Gemini CLI 0.72 waives an ask for a command that it deems safe, unless the rule has a pattern.
      ...(policy[capability] === "ask" && { argsPattern: "." }),
    }),
  );
  // A subagent's steps are invisible over ACP, and it has no way to ask.
  if (restricted.length > 0) rules.push({ toolName: "invoke_agent", decision: "deny", priority: 900 });

  // These tools cannot be told to skip a path. A pattern's matches are looked for when the CLI asks.
  const blocksSearch = (denied: DeniedPath): boolean =>
    typeof denied === "string" && spellingsOf(denied).some(existsSync);
  if (inReach.some(blocksSearch)) rules.push({ toolName: "grep_search", decision: "deny", priority: 950 });
  if (inReach.length > 0) rules.push({ toolName: "read_many_files", decision: "deny", priority: 950 });
  // Leaving plan mode needs the user's approval of the plan, which ACP would show as any other call.
  rules.push({ toolName: "enter_plan_mode", decision: "deny", priority: 900 });
  rules.push({ toolName: "exit_plan_mode", decision: "deny", priority: 900 });

  const fileTools = [...toolsNeeding("filesystemRead"), ...toolsNeeding("filesystemWrite")];
  for (const argsPattern of new Set(deniedPaths.flatMap((denied) => argsPatternsFor(denied, cwd)))) {
    rules.push({ toolName: fileTools, decision: "deny", priority: 950, argsPattern });
  }
  return rules;
}

// These expressions are matched against a call's arguments as JSON. The CLI silently drops one that has a lookahead
// or repeats a group.
const SLASH = String.raw`[/\\]+`;
const NAME_CHARACTER = String.raw`[^"/\\]`;

const escapeRegExp = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
const pathRegExp = (path: string): string => path.split(/[\\/]/).map(escapeRegExp).join(SLASH);

/** picomatch's own expressions use both, and would match past the quote that ends the argument. */
const globRegExp = (glob: string): string =>
  glob.replace(/\*\*\/|\/\*\*$|\*+|\{[^{}]*,[^{}]*\}|\[[^\]]+\]|\\?./gs, (token) => {
    if (token === "**/") return `(|${NAME_CHARACTER}[^"]*${SLASH})`;
    if (token === "/**") return "";
    if (token === "/") return SLASH;
    if (token === "?") return NAME_CHARACTER;
    if (token.startsWith("*")) return `${NAME_CHARACTER}*`;
    if (/^\{./s.test(token)) return `(${token.slice(1, -1).split(",").map(globRegExp).join("|")})`;
    return /^\[./s.test(token) ? token.replace(/^\[[!^]/, String.raw`[^"/\\`) : escapeRegExp(token.slice(-1));
  });

/** Matches a path argument at or below the entry, whether it is absolute or relative to `cwd`. */
function argsPatternsFor(denied: DeniedPath, cwd: string): string[] {
  const { folder, glob } = typeof denied === "string" ? { folder: denied, glob: "" } : denied;
  const below = (start: string): string =>
    [pathRegExp(start), globRegExp(glob)]
      .filter(Boolean)
      .join(SLASH)
      .replace(SLASH + SLASH, SLASH);
  const absolute = String.raw`_path":"@?[./\\]*${below(folder)}["/\\]`;
  const fromCwd = String.raw`_path":"@?(|\.[./\\]*)${below(relative(cwd, folder))}["/\\]`;
  return (isInside(cwd, folder) ? [absolute, fromCwd] : [absolute]).flatMap(spellingsOf);
}

const LET_PI_ENFORCE = switchMode("pi", "To have Pi enforce them, run");

/** The CLI ignores our rules, without a word, where the machine has policies of its own. */
export function requireRulesToLoad(folder = SYSTEM_POLICIES[process.platform] ?? "/etc/gemini-cli/policies"): void {
  if (policyFilesIn(folder).length === 0) return;
  throw new FailureError({
    kind: "invalid",
    message: `Gemini CLI would ignore the chat policy and the denied paths, because ${folder} has system policies.`,
    fix: LET_PI_ENFORCE,
  });
}

/** Stops the turn at the first sign that the rules are not in force. */
export const nativeToolGuard =
  ({ nativePolicy: policy, isDenied }: Limits): ToolGuard =>
  ({ kind, status, tool, paths }) => {
    const capability = capabilityOfActivity(kind);
    const grant = capability ? policy[capability] : true;
    const isUnasked = status === "running" && (grant !== true || paths.some(isDenied));
    if (!isUnasked && !(status === "waiting" && grant === false)) return undefined;
    const message = `Gemini CLI started ${tool} against the chat policy or the denied paths, so it was stopped.`;
    return { kind: "invalid", message, fix: LET_PI_ENFORCE };
  };
