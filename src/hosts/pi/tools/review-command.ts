import { messageOf } from "../../../core/failure.ts";
import { reviewTool } from "../../../features/review/definition.ts";
import type { ReviewData } from "../../../features/review/report.ts";
import { argumentsOfWords } from "../../../features/review/words.ts";
import type { Toolbox } from "../../../toolbox/toolbox.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext } from "../sdk.ts";
import { callerOf } from "./caller.ts";
import { type MessageDetails, REVIEW_MESSAGE } from "./cards.ts";

const STATUS_KEY = "gemini-review";

/** `/gemini-review [change] [what to look for]`. One review runs at a time, while the user goes on. */
export class ReviewCommand {
  readonly #host: Host;
  readonly #toolbox: Toolbox;
  #running?: AbortController;

  constructor(host: Host, toolbox: Toolbox) {
    this.#host = host;
    this.#toolbox = toolbox;
    host.onClose(() => this.#running?.abort());
  }

  async run(words: string, ctx: ExtensionContext): Promise<string | undefined> {
    if (words === "cancel") {
      this.#running?.abort();
      return this.#running ? "The review was cancelled." : "No review is running.";
    }
    if (this.#running) throw new Error("A review is running. Wait for it, or run /gemini-review cancel.");
    this.#running = new AbortController();
    const review = this.#review(words, ctx, this.#running.signal).finally(() => {
      this.#running = undefined;
      this.#host.context()?.ui.setStatus(STATUS_KEY, undefined);
    });
    // With no UI, Pi exits as soon as the command returns.
    if (!ctx.hasUI) return review;
    review.catch((error) => this.#host.say(messageOf(error), "error"));
    return undefined;
  }

  async #review(words: string, ctx: ExtensionContext, signal: AbortSignal) {
    const onProgress = (line: string): void => this.#host.context()?.ui.setStatus(STATUS_KEY, `Review: ${line}`);
    const caller = { ...callerOf(ctx, signal), onProgress };
    const args = await argumentsOfWords({ runtime: this.#host.runtime, cwd: caller.cwd }, words);
    const { content, details } = await this.#toolbox.run(reviewTool, args, caller);
    const [{ text }] = content;
    if (signal.aborted) return undefined;
    // Where there is a UI, this error means that the user was asked and said no.
    if (ctx.hasUI && details.error?.code === "GEMINI_ACP_PERMISSION_POLICY_DENIED") {
      this.#host.say("The review was not started, and nothing was sent.");
      return undefined;
    }
    if (details.error) throw new Error(`The review failed. ${details.error.reason ?? details.error.message}`);
    if (!details.route) {
      this.#host.say(text);
      return undefined;
    }
    const { reviewed } = (details.data ?? {}) as Partial<ReviewData>;
    this.#host.pi.sendMessage<MessageDetails>(
      {
        customType: REVIEW_MESSAGE,
        content: `Gemini's review of ${reviewed?.title ?? "the change"}\n\n${text}`,
        display: true,
        details: { ...details, version: 1 },
      },
      // The findings must neither start a turn nor steer one that is running.
      { triggerTurn: false },
    );
    return text;
  }
}
