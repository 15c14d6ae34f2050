import { CAPABILITIES } from "../../../core/policy.ts";
import { ADMIN_COMMANDS, SHORTHANDS } from "../../../features/admin/commands.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host, SlashCommand } from "../host.ts";
import { sessionControls } from "../session/state.ts";
import { plainUiOf } from "../ui.ts";

const CONFIG_WORDS = [...ADMIN_COMMANDS, ...SHORTHANDS].flatMap(({ name, completions = [] }) => [
  name,
  ...completions.map((words) => `${name} ${words}`),
]);

/** Names the commands. What each one does is loaded when it is first run. */
export function registerCommands(host: Host, chats: () => Promise<Chats>): void {
  /** For a command that may change what the status line shows. */
  const showingStatus =
    (run: SlashCommand["run"]): SlashCommand["run"] =>
    (args, ctx) =>
      run(args, ctx).finally(async () => (await chats()).sessionStatus.update());

  host.command("gemini-config", {
    description: "Set up Gemini, or see its settings, status, accounts and spend",
    completions: [...CONFIG_WORDS, "chat", "trust", "help"],
    run: showingStatus(async (args, ctx) => {
      const before = host.runtime.settings.current.isolation;
      const answer = await (await import("./config.ts")).runConfigCommand(host, await chats(), args, ctx);
      const { toolMode, policy } = sessionControls(ctx);
      const isOverridden = (policy && /^permissions/i.test(args)) || (toolMode && /^chat/i.test(args));
      const notes = [
        isOverridden && "What /gemini-session has set for this session comes first.",
        host.runtime.settings.current.isolation !== before &&
          (await import("./worktree.ts")).afterIsolationChange(host, ctx),
      ];
      return [answer, ...notes].filter(Boolean).join("\n");
    }),
  });
  host.command("gemini-session", {
    description: "Show or set the permissions and tool mode of this session alone",
    completions: [
      "read-only",
      ...CAPABILITIES.flatMap((name) => ["on", "ask", "off"].map((grant) => `permissions ${name} ${grant}`)),
      ...["auto", "direct", "pi", "native"].map((mode) => `tools ${mode}`),
      "reset",
    ],
    run: async (args, ctx) => (await import("./session.ts")).runSessionCommand(host, await chats(), args, ctx),
  });
  host.command("gemini-model", {
    description: "Choose the model that the gemini_* tools use",
    completions: ["flash", "pro", "lite", "auto"],
    run: async (args, ctx) => (await import("./tools-model.ts")).runModelCommand(host, await chats(), args, ctx),
  });
  host.command("gemini-results", {
    description: "List, find, read, export or delete the stored results of the gemini_* tools",
    completions: ADMIN_COMMANDS.find(({ name }) => name === "results")?.completions,
    run: async (args, ctx) =>
      (await import("./config.ts")).runConfigCommand(host, await chats(), `results ${args}`, ctx),
  });
  host.command("gemini-worktree", {
    description: "Show, merge, discard, leave or enter this chat's git worktree, or prune old ones",
    completions: ["diff", "merge", "discard", "leave", "enter", "list", "prune"],
    run: showingStatus(async (args, ctx) =>
      (await import("./worktree.ts")).runWorktreeCommand(host, await chats(), args, ctx),
    ),
  });
  host.command("gcs-install-a2a", {
    description: "The same as /gcs install-a2a",
    run: async (_args, ctx) =>
      (await import("../../../features/admin/a2a.ts")).runA2a({ runtime: host.runtime, ui: plainUiOf(ctx, host.say) }, [
        "install",
      ]),
  });
  host.command("agy", {
    description: "Show or reset the Antigravity conversation, or list its models",
    completions: ["reset", "models"],
    run: async (args, ctx) =>
      (await import("../antigravity/agy-command.ts")).runAgyCommand(host, await chats(), args, ctx),
  });
  host.command("agy-tasks", {
    description: "Watch and stop Antigravity's background tasks",
    completions: ["stop all"],
    run: async (args, ctx) =>
      (await import("../antigravity/tasks-command.ts")).runTasksCommand(await chats(), args, ctx),
  });
  host.command("agy-artifacts", {
    description: "Browse and open the files that Antigravity has made",
    run: async (args, ctx) =>
      (await import("../antigravity/artifacts-command.ts")).runArtifactsCommand(host, await chats(), args, ctx),
  });
}
