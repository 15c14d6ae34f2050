// agy takes no deny rules from a client. All that can be done is to answer what it asks, and to watch for the rest.
import { existsSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import type { SignIn } from "../../core/account.ts";
import { type Failure, FailureError } from "../../core/failure.ts";
import { isRecord, jsonIn } from "../../core/json.ts";
import type { Limits } from "../../core/limits.ts";
import { capabilityOfActivity, isRestrictive, uniformPolicy } from "../../core/policy.ts";
import { oneLine } from "../../core/text.ts";
import { isReallyInside } from "../../runtime/paths.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { readTextFile } from "../../runtime/text-file.ts";
import type { ToolGuard } from "../acp/session.ts";
import { dataFolder, dataFolders } from "./sign-in.ts";

const READS_UNASKED = "agy reads the project without asking";

const refusal = (cause: string, fix: string): Failure => ({
  kind: "invalid",
  message: `${cause} ${fix}, or use a gemini-acp model.`,
});

function refuse(cause: string, fix: string): never {
  throw new FailureError(refusal(cause, fix));
}

/** Refuses to start agy where reading the project would break the limits. */
export async function requireReadableProject(limits: Limits): Promise<void> {
  if (limits.policy.filesystemRead !== true) {
    const fix = { lead: "Use a gemini-acp model, or run", command: "permissions chat filesystemRead on" };
    throw new FailureError({ kind: "invalid", message: `${READS_UNASKED}, so the chat policy cannot hold.`, fix });
  }
  if (!limits.nativePolicy.filesystemRead) {
    refuse(`${READS_UNASKED}, and none of Pi's active tools can read.`, "Give Pi its read tool");
  }
  const reason = await limits.whyNotSearchable(limits.cwd);
  if (reason) refuse(`${READS_UNASKED}, and ${reason}.`, "Start Pi in a folder that holds no denied path");
}

/** The `agy` setting that has it run what it would otherwise ask about, against the limits. */
function laxSetting(settings: Record<string, unknown>, limits: Limits | undefined): string | undefined {
  const { nativePolicy = uniformPolicy(false), worktree } = limits ?? {};
  const isLimited = {
    command: nativePolicy.terminal !== true,
    write_file: nativePolicy.filesystemWrite !== true || worktree !== undefined,
    read_url: nativePolicy.webFetch !== true,
    read_file: nativePolicy.filesystemRead !== true,
  };
  const actions = Object.entries(isLimited).flatMap(([action, limited]) => (limited ? action : []));
  const allowed = isRecord(settings.permissions) ? [settings.permissions.allow ?? []].flat().map(String) : [];
  const rule = allowed.find((rule) => actions.includes(rule.split("(")[0] ?? "") || opensDeniedPath(rule, limits));
  if (rule) return rule;
  const { toolPermission } = settings;
  return actions.length > 0 && /proceed/.test(String(toolPermission)) ? `toolPermission ${toolPermission}` : undefined;
}

/** A rule for files covers a folder and all below it, or with `*` everything. */
function opensDeniedPath(rule: string, limits: Limits | undefined): boolean {
  const target = /^(?:read|write)_file\((.*)\)$/.exec(rule)?.[1];
  if (target === undefined || !limits) return false;
  const folder = target === "*" ? parse(limits.cwd).root : resolve(limits.cwd, target);
  return (
    limits.isDenied(folder) ||
    limits.deniedPaths.some((denied) => typeof denied === "string" && isReallyInside(folder, denied))
  );
}

/**
 * Why agy would not ask before a call that the limits forbid, if its profile's settings or the `mode` of its session
 * show that. Without `limits` it may use none of its own tools.
 */
export function whyAgyWouldNotAsk(
  runtime: Runtime,
  signIn: SignIn,
  limits: Limits | undefined,
  mode?: string | null,
): Failure | undefined {
  const file = join(dataFolder(runtime, signIn), "settings.json");
  const settings = existsSync(file) ? jsonIn(readTextFile(file)) : undefined;
  const lax = isRecord(settings) && laxSetting(settings, limits);
  const cannotHold = `so ${limits ? "this chat's limits cannot hold" : "it cannot be kept from its tools"}.`;
  if (lax) return refusal(`agy's own settings allow ${lax}, ${cannotHold}`, `Remove it from ${file}`);
  const mayEdit = limits?.nativePolicy.filesystemWrite === true;
  const isFree = mayEdit && !limits.worktree && !isRestrictive(limits.nativePolicy);
  if (!mode || mode === "default" || mode === "plan" || (mode === "accept-edits" ? mayEdit : isFree)) return undefined;
  return refusal(
    `agy starts in its ${oneLine(mode)} mode, which acts unasked, ${cannotHold}`,
    `Remove agentMode from ${file}`,
  );
}

/** Without `limits` it is a side call, which may use none of agy's own tools. */
export const toolGuardFor =
  (runtime: Runtime, limits: Limits | undefined): ToolGuard =>
  ({ kind, tool, paths }) => {
    const capability = capabilityOfActivity(kind);
    if (!capability) return undefined;
    const isAllowed =
      limits?.nativePolicy[capability] === true &&
      !paths
        .map((path) => resolve(limits.cwd, path))
        .some((path) => limits.isDenied(path) || (kind === "edit" && limits.escapesWorktree(path)));
    // Its plans and other artifacts are its own to keep.
    const isArtifact = (path: string): boolean =>
      dataFolders(runtime).some((data) => isReallyInside(join(data, "brain"), path));
    const isOwnFile = (kind === "edit" || kind === "read") && paths.length > 0 && paths.every(isArtifact);
    if (isAllowed || isOwnFile) return undefined;
    const message = `agy ran ${tool} without asking, against this chat's limits, so the turn was stopped. Check the allow rules in agy's own settings.`;
    return { kind: "invalid", message };
  };
