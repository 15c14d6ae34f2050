import { readTail } from "../../../backends/antigravity/disk.ts";
import { plural } from "../../../core/text.ts";
import { keywords } from "../../../features/admin/words.ts";
import type { BackgroundTaskView } from "../../../features/chat/background-tasks.ts";
import type { Chats } from "../chat/chats.ts";
import { wordsOf } from "../commands/words.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { showDashboard } from "./dashboard.ts";

const LOG_TAIL_BYTES = 64 * 1024;
const USAGE = "Use /agy-tasks, or /agy-tasks stop <id>|all.";
const NO_TASKS = "agy has no background tasks in this conversation.";

export async function runTasksCommand(
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string | undefined> {
  const agy = chats.agyOverview;
  const [verb, id] = keywords(wordsOf(args), 2, USAGE);
  if (verb === "stop" && id) return stop(chats, ctx, id, "Run /agy-tasks stop all.");
  if (verb) throw new Error(USAGE);
  if (ctx.mode !== "tui") {
    const rows = agy.tasks().map(({ id, status, title }) => `${id}  ${status}  ${title}`);
    return [rows.join("\n") || NO_TASKS, agy.notice ?? []].flat().join("\n");
  }
  await showDashboard<BackgroundTaskView>(ctx, {
    title: "agy background tasks",
    empty: NO_TASKS,
    startAt: "end",
    scan: () => ({ rows: agy.tasks(), notice: agy.notice }),
    idOf: ({ id }) => id,
    label: ({ id, title, status }) => [title, `${id} · ${status}`],
    open({ log }) {
      if (!log) return "agy keeps no log of this task.";
      const { text, isCut } = readTail(log, LOG_TAIL_BYTES);
      return isCut ? `[Earlier output is in ${log}]\n${text}` : text || "No output yet.";
    },
    actions: [
      { key: "x", name: "stop", run: ({ id }) => stop(chats, ctx, id, "Press a to stop them all.") },
      { key: "a", name: "stop all", run: () => stop(chats, ctx, "all", "") },
    ],
  });
  return undefined;
}

/** agy names no process ids, and its protocol stops a conversation's work only as a whole. */
async function stop(
  { agyOverview: agy }: Chats,
  ctx: ExtensionCommandContext,
  id: string,
  offerAll: string,
): Promise<string> {
  const running = agy.tasks().filter(({ isRunning }) => isRunning);
  const session = agy.session;
  if (!session || running.length === 0) return "No agy task is running.";
  if (id !== "all" && !running.some((task) => task.id.toLowerCase() === id.toLowerCase())) {
    throw new Error(`${id} is not running. These are: ${running.map((task) => task.id).join(", ")}.`);
  }
  if (id !== "all" && running.length > 1) {
    return `agy cannot stop one task alone, and ${running.length} are running. ${offerAll}`;
  }
  session.nativeTools.endTasks();
  if (agy.chat.conversation.turn) ctx.abort();
  await agy.chat.conversation.cancelSession();
  agy.showHints();
  return `Stopped ${plural(running.length, "task")}.`;
}
