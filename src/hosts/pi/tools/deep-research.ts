// Follows Deep Research jobs while Pi is open, and puts each report in the conversation that asked for it.

import { messageOf } from "../../../core/failure.ts";
import { clip } from "../../../core/text.ts";
import { deepResearchTool } from "../../../features/deep-research/definition.ts";
import type { JobSummary } from "../../../features/deep-research/describe.ts";
import { isOpen, type Job, jobsOf } from "../../../features/deep-research/jobs.ts";
import { DECLINED } from "../../../features/deep-research/schema.ts";
import { jobIn, waitForJob } from "../../../features/deep-research/wait.ts";
import { projectOf } from "../../../runtime/project.ts";
import type { ToolResult } from "../../../toolbox/envelope.ts";
import type { Toolbox } from "../../../toolbox/toolbox.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext } from "../sdk.ts";
import { callerOf } from "./caller.ts";
import { type MessageDetails, REPORT_MESSAGE } from "./cards.ts";

const STATUS_KEY = "gemini-deep-research";

export class DeepResearchJobs {
  readonly #host: Host;
  readonly #toolbox: Toolbox;
  readonly #closing = new AbortController();
  /** The jobs that need nothing more from this session. */
  readonly #settled = new Set<string>();
  /** The progress of each job that is being followed. */
  readonly #following = new Map<string, string>();

  constructor(host: Host, toolbox: Toolbox) {
    this.#host = host;
    this.#toolbox = toolbox;
    host.onClose(() => this.#closing.abort());
  }

  /** Follows the project's running jobs, and delivers this conversation's that ended while Pi was closed. */
  followAll(): void {
    const ctx = this.#host.context();
    if (!ctx?.hasUI) return;
    const { runtime } = this.#host;
    const sessionId = ctx.sessionManager.getSessionId();
    // A report that is kept in memory would be lost to its own conversation if another process fetched it.
    const followsOthers = runtime.settings.current.resultStorage === "disk";
    for (const job of jobsOf(runtime, projectOf(ctx.cwd, runtime.home))) {
      const isOwn = job.sessionId === sessionId;
      const isUndelivered = isOwn && ["completed", "failed"].includes(job.state) && !isShownIn(ctx, job);
      const isWanted = job.state === "running" ? isOwn || followsOthers : isUndelivered;
      if (!isWanted || this.#following.has(job.id) || this.#settled.has(job.id)) continue;
      this.#following.set(job.id, "");
      this.#follow(ctx, job, isOwn)
        .catch((error) => {
          if (!this.#closing.signal.aborted)
            this.#host.say(`Deep Research job ${job.id}: ${messageOf(error)}`, "warning");
        })
        .finally(() => this.#showProgress(job.id, undefined));
    }
  }

  /** `/gemini-deep-research [question | id | cancel [id]]` */
  async command(words: string, ctx: ExtensionContext): Promise<string | undefined> {
    const result = await this.#toolbox.run(deepResearchTool, this.#argumentsOf(words, ctx), callerOf(ctx));
    const { error, data } = result.details;
    if (error?.code === DECLINED) return "Deep Research was not started.";
    if (error) throw new Error(error.message);
    const job = jobIn({ data });
    if (ctx.hasUI && job?.state === "completed") return void this.#deliver(job, result);
    if (job?.state === "running") this.#settled.delete(job.id);
    else if (job) this.#settled.add(job.id);
    this.followAll();
    if (job?.state !== "running") return result.content[0].text;
    const next = ctx.hasUI ? "Its report will join this conversation." : `Run /gemini-deep-research ${job.id} later.`;
    return `Deep Research job ${job.id} is running. ${next}`;
  }

  #argumentsOf(words: string, { cwd }: ExtensionContext): object {
    if (/^(list|status|help)?$/i.test(words)) return {};
    if (/^[\da-f]{8}$/i.test(words)) return { id: words };
    const [isCancel, id] = /^(?:cancel|stop)(?:\s+(\S+))?$/i.exec(words) ?? [];
    if (!isCancel) return { query: words };
    if (id) return { id, cancel: true };
    const { runtime } = this.#host;
    const open = jobsOf(runtime, projectOf(cwd, runtime.home)).filter(isOpen);
    if (open.length === 1) return { id: open[0]?.id, cancel: true };
    throw new Error(open.length === 0 ? "No job is running." : `Name one of ${open.map(({ id }) => id).join(", ")}.`);
  }

  async #follow(ctx: ExtensionContext, { id }: Job, isOwn: boolean): Promise<void> {
    const { signal } = this.#closing;
    const caller = { cwd: ctx.cwd, sessionId: ctx.sessionManager.getSessionId(), signal };
    const check = () => this.#toolbox.run(deepResearchTool, { id }, caller);
    const onProgress = (progress = "running"): void => this.#showProgress(id, progress);
    const result = await waitForJob(await check(), { check, onProgress, signal, isInBackground: true });
    signal.throwIfAborted();
    const { error } = result.details;
    if (error) {
      this.#settled.add(id);
      throw new Error(`${error.message} To try again, run /gemini-deep-research ${id}.`);
    }
    const job = jobIn(result.details);
    if (!job || this.#settled.has(id) || isShownIn(ctx, job)) return;
    if (isOwn) return this.#deliver(job, result);
    this.#host.say(`Deep Research job ${id} of another conversation is ${job.state}. See /gemini-deep-research ${id}.`);
  }

  #deliver({ id, query }: JobSummary, { content: [{ text }], details }: ToolResult): void {
    this.#settled.add(id);
    const content = `Deep Research: ${clip(query ?? `job ${id}`, 200)}\n\n${text}`;
    this.#host.pi.sendMessage<MessageDetails>(
      { customType: REPORT_MESSAGE, content, display: true, details: { ...details, version: 1 } },
      // A report must neither start a turn nor steer one that is running.
      { triggerTurn: false },
    );
  }

  #showProgress(id: string, progress: string | undefined): void {
    if (progress === undefined) this.#following.delete(id);
    else this.#following.set(id, progress);
    const line = [...this.#following.values()].filter(Boolean).join(" | ");
    this.#host.context()?.ui.setStatus(STATUS_KEY, line ? `Deep Research: ${line}` : undefined);
  }
}

/** Whether the conversation has been given the job's end, by us or in a result of the tool. */
const isShownIn = ({ sessionManager }: ExtensionContext, { id }: { id: string }): boolean =>
  sessionManager.getEntries().some((entry) => {
    const holder = entry.type === "message" ? entry.message : entry;
    const job = "details" in holder ? jobIn(holder.details) : undefined;
    return job?.id === id && !isOpen(job);
  });
