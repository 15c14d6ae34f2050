import { ArgumentError, atMost, required } from "../../core/arguments.ts";
import { formatCount } from "../../core/numbers.ts";
import { gapsOf } from "../../core/warning.ts";
import type { Call } from "../../toolbox/call.ts";
import { complete, promptOf, quoted } from "../../toolbox/gemini.ts";
import { completeJson } from "../../toolbox/structured.ts";
import type { AskData, TaskAnswer, TaskPlan } from "./plan.ts";
import type { Arguments } from "./schema.ts";

const MAX_BATCH = 20;
const MAX_TRANSLATED_CHARS = 80_000;

export function translate(args: Arguments): TaskPlan {
  const target = required("targetLanguage", args.targetLanguage, "French");
  const batch = atMost("batch", args.batch ?? [], MAX_BATCH, { text: "Hello" });
  if (!args.content?.trim() === (batch.length === 0)) {
    throw new ArgumentError("content or batch", "is required, but not both", { content: "Hello" });
  }
  const texts = batch.length > 0 ? batch.map(({ text }) => text) : [args.content ?? ""];
  if (texts.join("").length > MAX_TRANSLATED_CHARS) {
    const rule = `may have at most ${formatCount(MAX_TRANSLATED_CHARS)} characters in all`;
    throw new ArgumentError("content or batch", rule, { content: "One part of the text for each call." });
  }
  const { preserve = [], prompt: request, context } = args;
  const rules = [
    `Translate ${args.sourceLanguage ? `from ${args.sourceLanguage} ` : ""}into ${target}. Keep the formatting.`,
    args.tone ? `Tone: ${args.tone}.` : "Keep the source's tone.",
    ...(args.audience ? [`The audience: ${args.audience}.`] : []),
    ...(args.glossary ?? []).map(({ source, target, note }) => `Render "${source}" as "${target}". ${note ?? ""}`),
    ...preserve.map((term) => `Leave "${term}" unchanged.`),
    ...(args.preservationRules ?? []),
  ].join("\n");
  const instructions = promptOf(rules, request, context && quoted("Context", context));
  const prompt =
    batch.length > 0
      ? promptOf(instructions, "Translate each string, keeping their order.", quoted("Strings", JSON.stringify(texts)))
      : promptOf(instructions, "Reply with the translation alone.", quoted("Text", texts.join("")));
  return {
    subject: `translate ${target} ${texts.join(" ")}`,
    prompt,
    otherInput: batch.length > 0 ? batch : undefined,
    isPlainText: true,
    returnsSourceText: true,
    async run(call) {
      const { data, reply } = await (batch.length > 0
        ? translateBatch(call, prompt, batch)
        : translateText(call, prompt));
      return { data, reply, gaps: gapsOf("malformed", ...lostTerms(preserve, texts, data)) };
    },
  };
}

async function translateText(call: Call, prompt: string): Promise<Omit<TaskAnswer, "gaps">> {
  const reply = await complete(call, prompt);
  return { data: { text: reply.text }, reply };
}

async function translateBatch(call: Call, prompt: string, batch: { id?: string }[]): Promise<Omit<TaskAnswer, "gaps">> {
  const schema = { type: "array", items: { type: "string" }, minItems: batch.length, maxItems: batch.length };
  const { value, reply } = await completeJson(call, prompt, schema, "GEMINI_TRANSLATE_BATCH_MISMATCH");
  const items = (value as string[]).map((text, index) => ({ id: batch[index]?.id ?? String(index + 1), text }));
  return { data: { text: items.map(({ id, text }) => `- ${id}: ${text}`).join("\n"), items }, reply };
}

function lostTerms(terms: string[], originals: string[], answer: AskData): string[] {
  const count = (term: string, text = ""): number => text.normalize().split(term.normalize()).length - 1;
  const translations = answer.items ?? [{ id: undefined, text: answer.text }];
  return translations.flatMap(({ id, text }, index) => {
    const lost = terms.filter((term) => term && count(term, text) < count(term, originals[index]));
    const subject = id === undefined ? "The translation" : `The translation of item ${id}`;
    return lost.length > 0 ? `${subject} did not keep ${lost.map((term) => JSON.stringify(term)).join(", ")}.` : [];
  });
}
