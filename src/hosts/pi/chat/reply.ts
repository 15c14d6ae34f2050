import type { Payer } from "../../../core/account.ts";
import type { Activity, Usage } from "../../../core/events.ts";
import type { Failure } from "../../../core/failure.ts";
import { clip } from "../../../core/text.ts";
import type { Ending, Reply } from "../../../sessions/request.ts";
import {
  type MessageWithPassages,
  PASSAGE,
  type PassageBlock,
  type PassageEntry,
  textOfBlock,
  withPassages,
} from "../entries/passages.ts";
import type { Host } from "../host.ts";
import {
  type Api,
  type AssistantMessage,
  type AssistantMessageEventStream,
  createAssistantMessageDiagnostic,
  type JsonObject,
  type Model,
  type TextContent,
  type ThinkingContent,
} from "../sdk.ts";
import { addToSessionTotal, toPiUsage } from "./billing.ts";
import { CHARS_PER_TOKEN, paddingFor } from "./compaction.ts";
import { EMPTY_STOP } from "./continuation.ts";
import { writeToSession } from "./session-file.ts";
import { STEERED_STOP } from "./transcript.ts";
import { wordForPi } from "./wording.ts";

export interface ReplyOptions {
  /** Whether it is part of the user's chat, and so of the transcript. */
  isChat: boolean;
  /** Whether an empty reply is left for the continuation hook, and not made an error. */
  mayBeEmpty: boolean;
  onEnd(failure?: Failure): void;
  onCharge(calls: Usage[], payer: Payer): void;
}

const BLANK: TextContent = { type: "text", text: "" };

/** Writes a turn's events into one of Pi's assistant messages. */
export class PiReply implements Reply {
  readonly #host: Host;
  readonly #model: Model<Api>;
  readonly #stream: AssistantMessageEventStream;
  readonly #options: ReplyOptions;
  readonly #message: AssistantMessage;
  #open?: TextContent | ThinkingContent;
  /** Blocks before this index were followed by a tool. A chat shows them as session entries, above that tool's card. */
  #settled = 0;
  #hasPassages = false;
  /** Text from this block on has been retracted. It stays on screen until new text replaces it. */
  #retractedFrom?: number;
  #contextTokens = 0;
  /** The size of the context before the agent's own calls added to it. */
  #firstContextTokens = 0;
  /** The estimated size of the cards that were shown during this message. */
  #cardTokens = 0;

  constructor(host: Host, model: Model<Api>, stream: AssistantMessageEventStream, options: ReplyOptions) {
    this.#host = host;
    this.#model = model;
    this.#stream = stream;
    this.#options = options;
    const { api, provider, id } = model;
    const usage = toPiUsage(host, model, []);
    this.#message = {
      role: "assistant",
      content: [],
      api,
      provider,
      model: id,
      usage,
      stopReason: "pending",
      timestamp: Date.now(),
    };
    stream.push({ type: "start", partial: this.#message });
  }

  get text(): string {
    return this.#message.content
      .slice(0, this.#retractedFrom)
      .map((block) => (block.type === "text" ? block.text : ""))
      .join("");
  }

  setSession(id: string): void {
    this.#message.responseId = id;
  }

  setContextSize(tokens: number): void {
    this.#contextTokens = tokens;
    this.#firstContextTokens ||= tokens;
  }

  write(kind: "text" | "thought", delta: string): void {
    if (delta === "") return;
    this.#dropRetractedText();
    if (this.#open?.type !== (kind === "text" ? "text" : "thinking")) {
      this.#closeBlock();
      this.#open = kind === "text" ? { type: "text", text: "" } : { type: "thinking", thinking: "" };
      const contentIndex = this.#message.content.push(this.#open) - 1;
      this.#stream.push({ type: `${this.#open.type}_start`, contentIndex, partial: this.#partial() });
    }
    if (this.#open.type === "text") this.#open.text += delta;
    else this.#open.thinking += delta;
    const partial = this.#partial();
    this.#stream.push({ type: `${this.#open.type}_delta`, contentIndex: partial.content.length - 1, delta, partial });
  }

  settle(): void {
    this.#dropRetractedText();
    if (this.#open?.type === "text" && !this.#open.text.endsWith("\n")) this.write("text", "\n\n");
    const blocks = this.#blocks(this.#settled).filter((block) => textOfBlock(block).trim() !== "");
    this.#settled = this.#message.content.length;
    if (blocks.length > 0 && this.#options.isChat) {
      const passage: PassageEntry = { version: 1, blocks: structuredClone(blocks) };
      if (writeToSession(this.#host, () => this.#host.pi.appendEntry(PASSAGE, passage))) this.#hasPassages = true;
    }
    this.#closeBlock();
  }

  /** Called just before a card is added to the transcript, so that the text so far goes above it. */
  beforeCard({ title, output = "", diff }: Activity): void {
    if (this.#message.stopReason !== "pending") return;
    this.settle();
    this.#cardTokens += Math.ceil((title.length + output.length + (diff?.after.length ?? 0)) / CHARS_PER_TOKEN);
  }

  retract(extent: "unsettled" | "all"): void {
    this.#closeBlock();
    this.#retractedFrom = extent === "all" ? 0 : (this.#retractedFrom ?? this.#settled);
  }

  charge(calls: Usage[], payer: Payer): void {
    const last = calls.at(-1);
    // Pi reads a message's input as the size of its context, so it carries one model call at most.
    const isOpen = this.#message.stopReason === "pending";
    const isCarried = isOpen && this.#contextTokens > 0 && !last?.estimated && this.#message.usage.totalTokens === 0;
    if (last && isOpen) this.#message.responseModel = last.model;
    if (last && isCarried) this.#message.usage = toPiUsage(this.#host, this.#model, [last], payer);
    addToSessionTotal(this.#host, this.#model, isCarried ? calls.slice(0, -1) : calls, payer);
    this.#options.onCharge(calls, payer);
  }

  end(ending: Ending): void {
    const message = this.#message;
    const isEmpty = ending.type === "failed" && ending.failure.kind === "empty" && this.#options.mayBeEmpty;
    // A failed turn keeps its partial text.
    if (ending.type !== "failed" || isEmpty) this.#dropRetractedText();
    this.#closeBlock();
    if (ending.type === "tool") {
      const { id, name, args } = ending.call;
      const toolCall = { type: "toolCall" as const, id, name, arguments: args as JsonObject };
      const contentIndex = message.content.push(toolCall) - 1;
      this.#stream.push({ type: "toolcall_start", contentIndex, partial: this.#partial() });
      this.#stream.push({ type: "toolcall_end", contentIndex, toolCall, partial: this.#partial() });
    }
    message.usage.totalTokens = this.#contextTokens;
    if (isEmpty) message.rawStopReason = EMPTY_STOP;
    if (ending.type === "steered") message.rawStopReason = STEERED_STOP;

    if (ending.type === "failed" && !isEmpty) {
      const { failure, hadSideEffects } = ending;
      message.stopReason = failure.kind === "cancelled" ? "aborted" : "error";
      message.errorMessage = wordForPi(failure, hadSideEffects);
      message.diagnostics = [
        createAssistantMessageDiagnostic(failure.kind, clip(failure.raw ?? failure.message, 4000)),
      ];
      this.#stream.push({ type: "error", reason: message.stopReason, error: this.#final() });
    } else {
      message.stopReason = ending.type === "tool" ? "toolUse" : "stop";
      this.#stream.push({ type: "done", reason: message.stopReason, message: this.#final() });
    }
    this.#stream.end();
    if (ending.type !== "tool") this.#options.onEnd(ending.type === "failed" ? ending.failure : undefined);
  }

  #blocks(start: number, end?: number): PassageBlock[] {
    return this.#message.content.slice(start, end).filter((block) => block.type !== "toolCall");
  }

  /** The message as it streams. In the TUI, the blocks that passages show are blank. */
  #partial(): AssistantMessage {
    if (!this.#hasPassages || this.#host.context()?.mode !== "tui") return this.#message;
    const content = this.#message.content.map((block, index) => (index < this.#settled ? BLANK : block));
    return { ...this.#message, content };
  }

  /** Emptied blocks keep their place while the message streams, because events refer to blocks by index. */
  #final(): MessageWithPassages {
    const message = this.#hasPassages ? withPassages(this.#message, this.#blocks(0, this.#settled)) : this.#message;
    const content = message.content.filter((block) => block.type === "toolCall" || textOfBlock(block) !== "");
    if (this.#cardTokens > 0) {
      // A card need not hold all that the model saw: Gemini CLI does not report the text of a file that it read.
      const growth = this.#contextTokens - this.#firstContextTokens;
      content.push(paddingFor(this.#host, Math.max(this.#cardTokens, growth)));
    }
    return { ...message, content };
  }

  #dropRetractedText(): void {
    if (this.#retractedFrom === undefined) return;
    for (const block of this.#message.content.slice(this.#retractedFrom)) {
      if (block.type === "text") block.text = "";
    }
    this.#retractedFrom = undefined;
  }

  #closeBlock(): void {
    const block = this.#open;
    if (!block) return;
    this.#open = undefined;
    const content = block.type === "text" ? block.text : block.thinking;
    this.#stream.push({
      type: `${block.type}_end`,
      contentIndex: this.#message.content.length - 1,
      content,
      partial: this.#partial(),
    });
  }
}
