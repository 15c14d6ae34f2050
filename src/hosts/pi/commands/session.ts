import { CAPABILITIES, READ_ONLY } from "../../../core/policy.ts";
import { shownGrant } from "../../../features/admin/permissions.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { parseGrants, parseToolMode } from "../session/flags.ts";
import { saveControls, sessionControls, worktreeState } from "../session/state.ts";
import { wordsOf } from "./words.ts";

const USAGE = "Use /gemini-session read-only, permissions terminal ask, tools native or reset.";

export async function runSessionCommand(
  host: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string> {
  const [verb, ...words] = wordsOf(args);
  if (!verb) return `${describeSession(host, ctx)}\n${USAGE}`;
  const change = changeFor(verb.toLowerCase(), words.join(" "), ctx);
  // An agent is handed its limits as it starts, so a change would not reach one that is running.
  if (!ctx.isIdle()) throw new Error("A turn is under way. Press Esc, then run that again.");
  saveControls(host, ctx, change);
  await chats.restart();
  return describeSession(host, ctx);
}

function changeFor(verb: string, value: string, ctx: ExtensionCommandContext): ReturnType<typeof sessionControls> {
  const { toolMode, policy } = sessionControls(ctx);
  if (verb === "tools") return { toolMode: parseToolMode(value), policy };
  if (verb === "permissions") return { toolMode, policy: { ...policy, ...parseGrants(value) } };
  if (verb === "read-only" && !value) return { toolMode, policy: { ...policy, ...READ_ONLY } };
  if (verb === "reset" && !value) return {};
  throw new Error(USAGE);
}

function describeSession({ runtime }: Host, ctx: ExtensionCommandContext): string {
  const settings = runtime.settings.current;
  const { toolMode, policy } = sessionControls(ctx);
  const { isIsolated, worktree } = worktreeState(ctx);
  const row = (name: string, value: string, isOwn?: boolean): string =>
    `${name.padEnd(17)}${value}${isOwn ? " (this session)" : ""}`;
  return [
    row("tools", toolMode ?? settings.toolMode, toolMode !== undefined),
    ...CAPABILITIES.map((name) =>
      row(name, shownGrant(policy?.[name] ?? settings.chatPolicy[name]), policy?.[name] !== undefined),
    ),
    ...(isIsolated ? [row("worktree", worktree?.branch ?? "from the next prompt", true)] : []),
  ].join("\n");
}
