// Gemini CLI reports every command as completed. Its exit code is in the session's log, written just afterwards.
import type { Activity, AgentEvent } from "../../core/events.ts";
import type { SessionHost } from "../../core/session.ts";

const POLL_MS = 5;
const MAX_WAIT_MS = 1000;
/** What the CLI adds to the output of a command that has ended. It names no code for 0. */
const TRAILER =
  /\n(?:(Exit Code: (\d+))\n)?(Signal: .*\n)?(?:Background PIDs: .*\n)?Process Group PGID: \d+\s*(?:<\/untrusted_context>)?$/;

/** `told` is the end of what the model was sent, and `output` what the command printed. */
export function exitCodeIn(told: string, output = ""): number | undefined {
  const trailer = TRAILER.exec(told);
  if (!trailer) return undefined;
  const [, line, code, signal] = trailer;
  if (!line) return signal ? undefined : 0;
  const isPrinted = output.trimEnd().endsWith(line) && !told.slice(0, trailer.index).trimEnd().endsWith(line);
  return isPrinted ? 0 : Number(code);
}

/** Holds each finished command back until the log has its result, or the CLI has moved on. */
export function withExitCodes(host: SessionHost, resultOf: (callId: string) => string | undefined): SessionHost {
  let held: Activity | undefined;
  let timer: NodeJS.Timeout | undefined;
  const release = (): void => {
    clearInterval(timer);
    const activity = held;
    held = undefined;
    if (!activity) return;
    const exitCode = exitCodeIn(resultOf(activity.id) ?? "", activity.output);
    host.onEvent({ type: "activity", activity: { ...activity, exitCode } });
  };
  const hold = (activity: Activity): void => {
    const deadline = Date.now() + MAX_WAIT_MS;
    held = activity;
    timer = setInterval(() => (resultOf(activity.id) !== undefined || Date.now() > deadline) && release(), POLL_MS);
  };
  return {
    onEvent(event: AgentEvent) {
      release();
      if (event.type === "activity" && event.activity.kind === "command" && event.activity.status === "done") {
        hold(event.activity);
      } else host.onEvent(event);
    },
    approve(activity) {
      release();
      return host.approve(activity);
    },
    ask: (question) => host.ask(question),
  };
}
