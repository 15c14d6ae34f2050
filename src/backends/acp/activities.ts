import { type Activity, type AgentEvent, isOver } from "../../core/events.ts";
import { tail } from "../../core/text.ts";
import type { ToolCall } from "./wire.ts";

/** A card shows the end of a call's output, and no more is kept. */
const MAX_OUTPUT_CHARS = 16_000;

const STATUSES: Record<string, Activity["status"]> = {
  pending: "waiting",
  in_progress: "running",
  completed: "done",
  failed: "failed",
};

/** The fields of an activity that each agent reports in its own way. */
export type Description = Pick<Activity, "tool" | "kind"> &
  Partial<Pick<Activity, "title" | "folder" | "output" | "exitCode">>;

/** Merges the updates to each of a session's tool calls into one activity. */
export class Activities {
  readonly #open = new Map<string, Activity>();
  /** Agents go on reporting a call after it was denied. */
  readonly #denied = new Set<string>();

  get running(): Activity[] {
    return [...this.#open.values()].filter(({ status }) => status === "running");
  }

  has(id: string): boolean {
    return this.#open.has(id);
  }

  /** The call as it now stands, or `undefined` for a late frame of a denied one. */
  update(call: ToolCall, description: Description): Activity | undefined {
    const id = call.toolCallId;
    if (this.#denied.has(id)) return undefined;
    const before = this.#open.get(id);
    const diff = call.content?.find((part) => part.type === "diff");
    const status = STATUSES[call.status ?? ""] ?? before?.status ?? "running";
    const said = call.content?.flatMap((part) => part.content?.text ?? []).join("\n");
    // Until a call is over, its text is an explanation and not output.
    const output = description.output ?? (status === "done" || status === "failed" ? said : undefined);
    return this.#put({
      id,
      tool: before?.tool ?? description.tool,
      kind: before?.kind ?? description.kind,
      title: description.title ?? before?.title ?? call.title ?? description.tool,
      status,
      paths: call.locations?.map(({ path }) => path) ?? before?.paths ?? [],
      folder: description.folder ?? before?.folder,
      output: output ? tail(output, MAX_OUTPUT_CHARS) : before?.output,
      exitCode: description.exitCode,
      diff: diff ? { path: diff.path ?? "", before: diff.oldText ?? "", after: diff.newText ?? "" } : before?.diff,
      startedAt: before?.startedAt ?? Date.now(),
    });
  }

  /** Records the answer to a permission request. The clock starts again, since the wait was the user's. */
  decide(activity: Activity, isAllowed: boolean): AgentEvent {
    if (!isAllowed) this.#denied.add(activity.id);
    const status = isAllowed ? "running" : "denied";
    return { type: "activity", activity: this.#put({ ...activity, status, startedAt: Date.now() }) };
  }

  #put(activity: Activity): Activity {
    if (!isOver(activity)) {
      this.#open.set(activity.id, activity);
      return activity;
    }
    this.#open.delete(activity.id);
    return { ...activity, durationMs: Date.now() - activity.startedAt };
  }
}
