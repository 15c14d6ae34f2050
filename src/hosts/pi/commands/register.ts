import { ADMIN_COMMANDS, SHORTHANDS } from "../../../features/admin/commands.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import { plainUiOf } from "../ui.ts";

const CONFIG_WORDS = [...ADMIN_COMMANDS, ...SHORTHANDS].flatMap(({ name, completions = [] }) => [
  name,
  ...completions.map((words) => `${name} ${words}`),
]);

/** Names the commands. What each one does is loaded when it is first run. */
export function registerCommands(host: Host, chats: () => Promise<Chats>): void {
  host.command("gemini-config", {
    description: "Set up Gemini, or see its settings, status, accounts and spend",
    completions: [...CONFIG_WORDS, "chat", "trust", "help"],
    async run(args, ctx) {
      const before = host.runtime.settings.current.isolation;
      const answer = await (await import("./config.ts")).runConfigCommand(host, await chats(), args, ctx);
      if (host.runtime.settings.current.isolation === before) return answer;
      const note = (await import("./worktree.ts")).afterIsolationChange(host, ctx);
      return [answer, note].filter(Boolean).join("\n");
    },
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
    description: "Show, merge, discard, leave or enter this chat's git worktree",
    completions: ["diff", "merge", "discard", "leave", "enter"],
    run: async (args, ctx) => (await import("./worktree.ts")).runWorktreeCommand(host, await chats(), args, ctx),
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
