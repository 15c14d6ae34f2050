import { agentFor } from "../../../backends/registry.ts";
import { plural } from "../../../core/text.ts";
import { SETTINGS } from "../../../settings/schema.ts";
import type { Host } from "../host.ts";
import type { AssistantMessage } from "../sdk.ts";

/** Marks a reply of ours that said nothing after its last tool call, whatever it said before. */
export const EMPTY_STOP = "empty";

const CONTINUE_PROMPTS = {
  "thought-only":
    "Your last reply held only reasoning. Now give the answer, or call the next tool. Do not repeat a call that has run.",
  blank: "Your last reply was empty. Go on with the task from where it stands. Do not repeat a call that has run.",
};

export const hasAnswer = ({ content }: Pick<AssistantMessage, "content">): boolean =>
  content.some((part) => part.type === "toolCall" || (part.type === "text" && part.text.trim() !== ""));

/** A refusal, a blocked answer and Esc all have other stop reasons. */
function diagnose({
  provider,
  model,
  stopReason,
  rawStopReason,
  content,
}: AssistantMessage): keyof typeof CONTINUE_PROMPTS | undefined {
  const agent = agentFor(provider);
  const isOursToContinue = agent ? !agent.retriesEmptyReplies : /gemini/i.test(model);
  const isEmpty = agent ? rawStopReason === EMPTY_STOP : !hasAnswer({ content });
  if (!isOursToContinue || stopReason !== "stop" || !isEmpty) return undefined;
  return content.some((part) => part.type === "thinking" && part.thinking.trim() !== "") ? "thought-only" : "blank";
}

/** Asks a Gemini model that stopped without answering to go on, a bounded number of times in a row. */
export function registerContinuation(host: Host): void {
  const { pi, runtime } = host;
  let inARow = 0;

  pi.on("agent_settled", () => {
    inARow = 0;
  });

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant" || !diagnose(message)) return undefined;
    const { continuation, continuationRetries } = runtime.settings.current;
    if (continuation ? inARow < continuationRetries : !agentFor(message.provider)) return undefined;
    // As an error, so that it is not taken for a finished answer and `pi -p` exits non-zero.
    const gaveUp = inARow > 0 ? ` Gave up after asking it to go on ${plural(inARow, "time")}.` : "";
    const errorMessage = `Gemini stopped without an answer.${gaveUp} Reword the request, or pick another model.`;
    return { message: { ...message, stopReason: "error", errorMessage } };
  });

  pi.on("turn_end", ({ message, entries }, ctx) => {
    const diagnosis = message.role === "assistant" ? diagnose(message) : undefined;
    inARow = diagnosis ? inARow + 1 : 0;
    if (!diagnosis || ctx.signal?.aborted || !runtime.settings.current.continuation) return undefined;
    const prompt = {
      type: "custom_message" as const,
      customType: "gemini-continuation",
      content: CONTINUE_PROMPTS[diagnosis],
      display: true,
    };
    return { continue: true, entries: [...entries, prompt] };
  });

  host.command("gemini-continuation", {
    description: "Show or set what happens when Gemini stops without an answer",
    completions: ["on", "off"],
    async run(args) {
      const retries = SETTINGS.continuationRetries.type.parse(args);
      const isOn = SETTINGS.continuation.type.parse(args);
      if (retries !== undefined) await runtime.settings.save({ continuationRetries: retries });
      else if (isOn !== undefined) await runtime.settings.save({ continuation: isOn });
      else if (args !== "") {
        throw new Error(`Use /gemini-continuation on, off, or ${SETTINGS.continuationRetries.type.expected}.`);
      }
      const { continuation, continuationRetries } = runtime.settings.current;
      return `Continuing empty replies is ${continuation ? "on" : "off"}, at most ${plural(continuationRetries, "time")} in a row.`;
    },
  });
}
