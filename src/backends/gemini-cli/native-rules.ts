// The chat policy as Gemini CLI's own rules, for when it uses its own tools. It runs reads and "safe" commands without
// asking, so answering its questions would restrict little.
import { existsSync, readdirSync } from "node:fs";
import { relative } from "node:path";
import { FailureError } from "../../core/failure.ts";
import { CAPABILITIES, type Capability, type Policy } from "../../core/policy.ts";
import { capabilityOfActivity } from "../../workspace/policy/capabilities.ts";
import { isDenied, isInside, reachesInto, spellingsOf } from "../../workspace/policy/denied-paths.ts";
import type { DeniedPath } from "../../workspace/policy/path-pattern.ts";
import type { Workspace } from "../../workspace/policy/workspace.ts";
import type { ToolGuard } from "../acp/session.ts";
import type { Rule } from "./isolated-cli.ts";
import { TOOL_KINDS } from "./translator.ts";

const SYSTEM_POLICIES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli/policies",
  win32: "C:\\ProgramData\\gemini-cli\\policies",
};

const toolsNeeding = (capability: Capability): string[] =>
  Object.entries(TOOL_KINDS).flatMap(([tool, kind]) => (capabilityOfActivity(kind) === capability ? [tool] : []));

/** An allowed capability gets no rule, so that the user's own deny rules still hold. */
export function nativeRules({ policy: granted, deniedPaths, cwd }: Workspace, hasOwnRules: boolean): Rule[] {
  const inReach = deniedPaths.filter((denied) => reachesInto(cwd, denied));
  // A rule sees a path only as it is spelled. Making the CLI ask about each read lets us follow links too, but overrides
  // the user's own rules, so it is done only where they have none and the CLI could reach a denied path at all.
  const checksReads = granted.filesystemRead === true && !hasOwnRules && inReach.length > 0;
  const policy: Policy = checksReads ? { ...granted, filesystemRead: "ask" } : granted;
  const restricted = CAPABILITIES.filter((capability) => policy[capability] !== true);
  const rules = restricted.map(
    (capability): Rule => ({
      toolName: toolsNeeding(capability),
      decision: policy[capability] ? "ask_user" : "deny",
      priority: 900,
      // Gemini CLI 0.72 waives an ask for a command that it deems safe, unless the rule has a pattern.
      ...(policy[capability] === "ask" && { argsPattern: "." }),
    }),
  );
  // A subagent's steps are invisible over ACP, and it has no way to ask.
  if (restricted.length > 0) rules.push({ toolName: "invoke_agent", decision: "deny", priority: 900 });

  // These tools cannot be told to skip a path. Where the CLI asks first, we look for a pattern's matches at that time.
  const blocksSearch = (denied: DeniedPath): boolean =>
    typeof denied === "string" ? spellingsOf(denied).some(existsSync) : policy.filesystemRead === true;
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

export const hasPolicies = (folder: string): boolean =>
  existsSync(folder) && readdirSync(folder).some((name) => name.endsWith(".toml"));

/** The CLI ignores our rules, without a word, where the machine has policies of its own. */
export function requireRulesToLoad(folder = SYSTEM_POLICIES[process.platform] ?? "/etc/gemini-cli/policies"): void {
  if (!hasPolicies(folder)) return;
  throw new FailureError({
    kind: "invalid",
    message: `Gemini CLI would ignore the chat policy and the denied paths, because ${folder} has system policies. Run /gemini-config chat tools pi, where Pi enforces them.`,
  });
}

/** Stops the turn at the first sign that the rules are not in force. */
export const nativeToolGuard =
  ({ policy, deniedPaths }: Workspace): ToolGuard =>
  ({ kind, status, tool, paths }) => {
    const capability = capabilityOfActivity(kind);
    const grant = capability ? policy[capability] : true;
    const isUnasked = status === "running" && (grant !== true || paths.some((path) => isDenied(path, deniedPaths)));
    if (!isUnasked && !(status === "waiting" && grant === false)) return undefined;
    const message = `Gemini CLI started ${tool} against the chat policy or the denied paths, so it was stopped. Run /gemini-config chat tools pi, where Pi enforces them.`;
    return { kind: "invalid", message };
  };
