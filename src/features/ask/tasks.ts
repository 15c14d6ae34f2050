import { asksForSomething, refuseUnused } from "../../core/arguments.ts";
import type { Arguments } from "./schema.ts";

export type Task = NonNullable<Arguments["task"]>;

export const EXAMPLES: Record<Task, Arguments> = {
  prompt: { task: "prompt", prompt: "Explain SQLite's WAL mode." },
  extract: {
    task: "extract",
    content: "Ada Lovelace, born 1815.",
    schema: { type: "object", properties: { born: { type: "integer" } } },
  },
  summarize: { task: "summarize", content: "The text to shorten.", prompt: "Use three bullets." },
  translate: { task: "translate", content: "Hello", targetLanguage: "French" },
  code_review: { task: "code_review", git: "working", prompt: "Look for security faults." },
};

const SOURCES = ["content", "url", "paths"] as const;
const CODE = ["git", "paths", "diff", "code"] as const;

/** The parameters that only some tasks use. Every task uses all the others. */
const TAKES: Record<Task, readonly (keyof Arguments)[]> = {
  prompt: [...SOURCES, "schema"],
  extract: [...SOURCES, "schema"],
  summarize: [...SOURCES, "title", "style", "sentenceCount", "bulletCount", "maxSourceCharacters"],
  translate: ["content", "batch", "sourceLanguage", "glossary", "preserve", "preservationRules"],
  code_review: [...CODE, "language", "filename", "focus", "severityThreshold", "maxFindings"],
};

/** The task that the call names or implies. It throws if that task would ignore an argument. */
export function taskOf(args: Arguments): Task {
  const task = meantTask(args);
  const others = [...new Set(Object.values(TAKES).flat())].filter((name) => !TAKES[task].includes(name));
  refuseUnused(args, others, `by task "${task}"`, EXAMPLES[task]);
  return task;
}

function meantTask(args: Arguments): Task {
  const has = (...names: (keyof Arguments)[]): boolean => names.some((name) => asksForSomething(args[name]));
  const isAboutEarlierReview = args.task === "code_review" && args.followUp && !has(...CODE);
  if (args.task) return isAboutEarlierReview ? "prompt" : args.task;
  if (has("git", "diff", "code", "focus", "severityThreshold", "maxFindings")) return "code_review";
  if (has("schema")) return has(...SOURCES) ? "extract" : "prompt";
  if (has("title", "style", "sentenceCount", "bulletCount", "maxSourceCharacters")) return "summarize";
  if (has("url")) return has("prompt") ? "prompt" : "summarize";
  return has("batch") || (has("targetLanguage") && has("content")) ? "translate" : "prompt";
}
