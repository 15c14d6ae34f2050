import { backgroundTasks } from "../../backends/antigravity/disk.ts";
import { formatDuration, oneLine } from "../../core/text.ts";
import type { ChatSession } from "../../sessions/chat-session.ts";

export interface BackgroundTaskView {
  id: string;
  title: string;
  status: string;
  isRunning: boolean;
  log?: string;
}

/** The tasks that agy has logged in its conversation's folder, and those that only its live session has reported. */
export function backgroundTasksOf(folder: string | undefined, session: ChatSession | undefined): BackgroundTaskView[] {
  const live = session?.nativeTools.backgroundTasks() ?? [];
  const logged = (folder ? backgroundTasks(folder) : []).map(
    ({ id, command, log, isFinished, exitCode }): BackgroundTaskView => {
      const isRunning = live.includes(id);
      const ending = exitCode ? `failed (exit code ${exitCode})` : "finished";
      return {
        id,
        title: oneLine(command ?? "command"),
        status: isRunning ? "running" : isFinished ? ending : "stopped",
        isRunning,
        log,
      };
    },
  );
  const unlogged = (session?.nativeTools.running ?? [])
    .filter(({ title }) => !logged.some((task) => task.isRunning && task.title === oneLine(title)))
    .map(({ id, kind, title, startedAt }): BackgroundTaskView => {
      const status = `running ${formatDuration(Date.now() - startedAt)}`;
      return { id: `${kind}-${oneLine(id).slice(-4)}`, title: oneLine(title), status, isRunning: true };
    });
  return [...logged, ...unlogged];
}
