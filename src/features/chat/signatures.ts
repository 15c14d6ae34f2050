import type { Content } from "@google/genai";

/** Google's documented value for a call that was made elsewhere, and so has no signature. */
const NO_SIGNATURE = "skip_thought_signature_validator";

/**
 * From Gemini 3 on, Google refuses a request unless each step since the user's last words has a thought signature on
 * its first call. Steps that ran through the CLI, or on another model or endpoint, have none that Pi can send.
 */
export function withSignedCalls(contents: Content[], model: string): Content[] {
  if (model.startsWith("gemini-2")) return contents;
  const start = contents.findLastIndex(({ role, parts }) => role === "user" && parts?.some(({ text }) => text));
  return contents.map((content, index) => {
    const first = index > start ? content.parts?.find((part) => part.functionCall) : undefined;
    if (!first || first.thoughtSignature) return content;
    const parts = content.parts?.map((part) => (part === first ? { ...part, thoughtSignature: NO_SIGNATURE } : part));
    return { ...content, parts };
  });
}
