// agy takes no deny rules from a client. All that can be done is to answer what it asks, and to watch for the rest.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { FailureError } from "../../core/failure.ts";
import { isRecord, jsonIn } from "../../core/json.ts";
import type { Limits } from "../../core/limits.ts";
import { capabilityOfActivity } from "../../core/policy.ts";
import { isReallyInside } from "../../runtime/paths.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { readTextFile } from "../../runtime/text-file.ts";
import type { ToolGuard } from "../acp/session.ts";
import { dataFolders } from "./sign-in.ts";

const READS_UNASKED = "agy reads the project without asking";

function refuse(cause: string, fix: string): never {
  throw new FailureError({ kind: "invalid", message: `${cause} ${fix}, or use a gemini-acp model.` });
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

/** On its own login agy uses the user's settings, and does not ask about what they allow. */
export function requireAgyToAsk({ home }: Runtime, { nativePolicy, worktree }: Limits): void {
  const file = join(home, ".gemini", "antigravity-cli", "settings.json");
  const settings = existsSync(file) ? jsonIn(readTextFile(file)) : undefined;
  const allowed = isRecord(settings) && isRecord(settings.permissions) ? [settings.permissions.allow].flat() : [];
  const isLimited = {
    command: nativePolicy.terminal !== true,
    write_file: nativePolicy.filesystemWrite !== true || worktree !== undefined,
    read_url: nativePolicy.webFetch !== true,
  };
  const prefixes = Object.entries(isLimited).flatMap(([action, limited]) => (limited ? `${action}(` : []));
  const rule = allowed.find((entry) => prefixes.some((prefix) => String(entry).startsWith(prefix)));
  if (rule) refuse(`agy's own settings allow ${rule}, so this chat's limits cannot hold.`, `Remove it from ${file}`);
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
