import { ArgumentError, atMost, formatCount, required } from "../../core/arguments.ts";
import type { Call } from "../../toolbox/call.ts";
import { promptOf, quoted } from "../../toolbox/gemini.ts";
import type { AskData, Plan } from "./plan.ts";
import type { Arguments } from "./schema.ts";
import { completeJson } from "./structured.ts";

const MAX_BATCH = 20;
const MAX_TRANSLATED_CHARS = 80_000;

export function translate(args: Arguments): Plan {
  const target = required("targetLanguage", args.targetLanguage, "French");
  const batch = atMost("batch", args.batch ?? [], MAX_BATCH, { text: "Hello" });
  if (!args.text?.trim() === (batch.length === 0)) {
    throw new ArgumentError("text or batch", "is required, but not both", { text: "Hello" });
  }
  const texts = batch.length > 0 ? batch.map(({ text }) => text) : [args.text ?? ""];
  if (texts.join("").length > MAX_TRANSLATED_CHARS) {
    const rule = `may have at most ${formatCount(MAX_TRANSLATED_CHARS)} characters in all`;
    throw new ArgumentError("text or batch", rule, { text: "One part of the text for each call." });
  }
  const { preserve = [], prompt: request, context } = args;
  const rules = [
    `Translate ${args.sourceLanguage ? `from ${args.sourceLanguage} ` : ""}into ${target}. Keep the formatting.`,
    args.tone ? `Tone: ${args.tone}.` : "Keep the source's tone.",
    ...(args.glossary ?? []).map(({ source, target, note }) => `Render "${source}" as "${target}". ${note ?? ""}`),
    ...preserve.map((term) => `Leave "${term}" unchanged.`),
    ...(args.preservationRules ?? []),
  ].join("\n");
  const instructions = promptOf(rules, request, context && quoted("Context", context));
  const plan = {
    subject: `translate ${target} ${texts.join(" ")}`,
    isPlainText: true,
    returnsSourceText: true,
    faultsOf: (answer: AskData) => lostTerms(preserve, texts, answer),
  };
  if (batch.length === 0) {
    return {
      ...plan,
      prompt: promptOf(instructions, "Reply with the translation alone.", quoted("Text", texts.join(""))),
    };
  }
  const prompt = promptOf(
    instructions,
    "Translate each string, keeping their order.",
    quoted("Strings", JSON.stringify(texts)),
  );
  return { ...plan, prompt, otherInput: batch, run: (call) => translateBatch(call, prompt, batch) };
}

async function translateBatch(call: Call, prompt: string, batch: { id?: string }[]): Promise<AskData> {
  const schema = { type: "array", items: { type: "string" }, minItems: batch.length, maxItems: batch.length };
  const texts = (await completeJson(call, prompt, schema, "GEMINI_TRANSLATE_BATCH_MISMATCH")) as string[];
  const items = texts.map((text, index) => ({ id: batch[index]?.id ?? String(index + 1), text }));
  return { text: items.map(({ id, text }) => `- ${id}: ${text}`).join("\n"), items };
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
