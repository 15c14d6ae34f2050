import { type Activity, type AgentEvent, type Content, failed } from "../../core/events.ts";
import { type Failure, FailureError, failureOf } from "../../core/failure.ts";
import { withFix } from "../../core/fix.ts";
import type { AgentSession, ModelChoice, PromptFate, SessionHost } from "../../core/session.ts";
import type { Connection, SessionListener } from "./connection.ts";
import { fillForm } from "./form.ts";
import { type FormRequest, type PermissionRequest, type Stopped, type ToolCall, type Update, WIRE } from "./wire.ts";

/** Turns one program's frames into our events. It does no I/O, so recordings can be replayed at it. */
export interface Translator {
  /** A prompt is about to be sent to `model`. */
  begin(model: string): void;
  /** An `end` among the events stops the prompt early. */
  update(update: Update): AgentEvent[];
  /** A line of the program's log. */
  log(line: string): AgentEvent[];
  /** The call that wants approval, or the answer where it is not the host's to give. */
  permission(call: ToolCall): Activity | boolean;
  decided(activity: Activity, isAllowed: boolean): AgentEvent[];
  /** The prompt's last events, `end` included. */
  finish(result: Stopped): AgentEvent[];
  /** The prompt ended in an error. Returns the reason, if the agent had written one in its text. */
  reportedFailure?(): Failure | undefined;
  /** The agent sent updates between prompts, and has now gone quiet. */
  idle?(): AgentEvent[];
}

/** Checks one of the agent's own tool calls, and returns a failure if the policy forbade it. */
export type ToolGuard = (activity: Activity) => Failure | undefined;

/** The parts of a session that differ from one agent to another. */
export interface SessionProfile {
  translator: Translator;
  select(model: ModelChoice): Promise<unknown>;
  /** Goes at the head of the first prompt, where the agent takes instructions no other way. */
  preamble?: string;
  /** Why no prompt may be sent just now. */
  refusal?(): Failure | undefined;
  beforePrompt?(): void;
  afterModelCall?(): void;
  /** Asked once the agent has obeyed a cancel. `hasBegun` says whether it had sent any update for that prompt. */
  fateOfCancelled?(hasBegun: boolean): PromptFate;
  logFile?(): string | undefined;
  release?(): void;
  /** The agent ignored a cancel. By default its process is ended, which would also end the sessions that share it. */
  onStuck?(): void;
}

const CANCEL_GRACE_MS = 1500;
const IDLE_AFTER_MS = 2000;

/**
 * Gemini CLI and agy run a prompt that starts with `/` or `$` as a command. Gemini CLI 0.72 also leaves one that
 * starts with `?` or one of its own tags out of a session that it loads. A zero-width space keeps it text.
 */
function asText(content: Content[]): Content[] {
  const first = content.find((part) => part.type === "text" && part.text.trim() !== "");
  const isCommandLike = first?.type === "text" && /^\s*([/$?]|<(session|hook)_context>)/.test(first.text);
  return content.map((part) => (isCommandLike && part === first ? { ...first, text: `\u200b${first.text}` } : part));
}

export class Session implements AgentSession, SessionListener {
  readonly id: string;
  readonly #connection: Connection;
  readonly #sessionProfile: SessionProfile;
  readonly #host: SessionHost;
  #model?: ModelChoice;
  /** The prompt whose `end` has yet to be reported. */
  #running?: Promise<unknown>;
  /** The last prompt sent, which the agent may still be working on after an early `end`. */
  #lastSent?: Promise<unknown>;
  #isCancelling = false;
  /** How many prompts the agent holds, as far as is known. */
  #promptCount = 0;
  #lastPrompt = { wasSentMidTurn: false, hasBegun: false, isCancelled: false };
  #idleTimer?: NodeJS.Timeout;

  constructor(connection: Connection, id: string, sessionProfile: SessionProfile, host: SessionHost) {
    this.id = id;
    this.#connection = connection;
    this.#sessionProfile = sessionProfile;
    this.#host = {
      onEvent: connection.child.redactor.events((event) => host.onEvent(event)),
      approve: (activity) => host.approve(activity),
      ask: (...question) => host.ask(...question),
    };
    connection.listeners.set(id, this);
  }

  async select(model: ModelChoice): Promise<void> {
    if (model.id === this.#model?.id && model.thinking === this.#model.thinking) return;
    await this.#sessionProfile.select(model);
    this.#model = model;
  }

  prompt(content: Content[]): void {
    const { translator, preamble } = this.#sessionProfile;
    const head: Content[] = preamble && this.#promptCount === 0 ? [{ type: "text", text: `${preamble}\n\n` }] : [];
    if (!this.#running) translator.begin(this.#model?.id ?? "");
    this.#sessionProfile.beforePrompt?.();
    const progress = { wasSentMidTurn: this.#running !== undefined, hasBegun: false, isCancelled: false };
    this.#lastPrompt = progress;
    this.#promptCount++;
    const refusal = this.#sessionProfile.refusal?.();
    const params = { sessionId: this.id, prompt: asText([...head, ...content]) };
    const sent: Promise<void> = (
      refusal
        ? Promise.reject(new FailureError(refusal))
        : this.#connection.request("session/prompt", params, WIRE.stopped)
    )
      .then(
        (result) => {
          progress.isCancelled = result.stopReason === "cancelled";
          return this.#running === sent ? translator.finish(result) : [];
        },
        (error: unknown) =>
          this.#running === sent ? [failed(translator.reportedFailure?.() ?? failureOf(error))] : [],
      )
      .then((events) => {
        if (this.#running === sent) this.#running = undefined;
        for (const event of events) this.#host.onEvent(event);
      });
    this.#running = sent;
    this.#lastSent = sent;
  }

  async cancel(): Promise<PromptFate> {
    const cancelled = this.#running && this.#lastPrompt;
    this.#connection.notify("session/cancel", { sessionId: this.id });
    const timer = setTimeout(this.#sessionProfile.onStuck ?? (() => this.#connection.close()), CANCEL_GRACE_MS);
    this.#isCancelling = true;
    await this.#lastSent;
    this.#isCancelling = false;
    clearTimeout(timer);
    if (!cancelled?.isCancelled) return "unknown";
    const fate = this.#sessionProfile.fateOfCancelled?.(cancelled.hasBegun) ?? "unknown";
    if (fate === "forgotten") this.#promptCount--;
    return fate;
  }

  logFile(): string | undefined {
    return this.#sessionProfile.logFile?.();
  }

  release(): void {
    if (this.#connection.listeners.get(this.id) !== this) return;
    this.#connection.listeners.delete(this.id);
    this.#sessionProfile.release?.();
  }

  onUpdate(update: Update): void {
    const kind = update.sessionUpdate;
    this.#connection.runtime.trace("update", { connection: this.#connection.child.pid, kind });
    // If this prompt was sent while another ran, an update may still belong to that one.
    if (!this.#lastPrompt.wasSentMidTurn) this.#lastPrompt.hasBegun = true;
    if (kind === "usage_update") this.#sessionProfile.afterModelCall?.();
    const { translator } = this.#sessionProfile;
    this.#report(translator.update(update));
    clearTimeout(this.#idleTimer);
    if (this.#running || !translator.idle) return;
    this.#idleTimer = setTimeout(() => this.#report(translator.idle?.() ?? []), IDLE_AFTER_MS).unref();
  }

  onLog(line: string): void {
    if (this.#running) this.#report(this.#sessionProfile.translator.log(line));
  }

  async onPermission({ toolCall, options }: PermissionRequest): Promise<object> {
    const { translator } = this.#sessionProfile;
    const asked = translator.permission(toolCall);
    const isAllowed = typeof asked === "boolean" ? asked : await this.#host.approve(asked);
    if (typeof asked !== "boolean") {
      this.#connection.runtime.trace("permission", { kind: asked.kind, allowed: isAllowed });
      this.#report(translator.decided(asked, isAllowed));
    }
    // ACP has a client say that the turn was cancelled, or the model would be told that the user refused the call.
    if (this.#isCancelling && !isAllowed) return { outcome: { outcome: "cancelled" } };
    // Never "always": the agent would stop asking, and a change of policy would not hold.
    const option = options.find(({ kind }) => kind === (isAllowed ? "allow_once" : "reject_once"));
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }

  onForm(request: FormRequest): Promise<object> {
    return fillForm(request, this.#host);
  }

  #report(events: AgentEvent[]): void {
    for (const event of events) {
      const isBetweenPrompts = !this.#running;
      if (event.type === "end") {
        this.#running = undefined;
        void this.cancel();
      }
      if (event.type !== "end" || !isBetweenPrompts) this.#host.onEvent(event);
      else if (event.outcome.status === "failed") {
        // There is no prompt to fail, but the user must still be told why the work was stopped.
        this.#host.onEvent({
          type: "notice",
          kind: "warning",
          text: withFix(event.outcome.failure, this.#connection.runtime.commandFor),
        });
      }
    }
  }
}
