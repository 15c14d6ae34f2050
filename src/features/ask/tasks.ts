import type { Arguments } from "./schema.ts";

type Task = Arguments["task"];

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

const CODE = ["git", "paths", "diff", "code"] as const;

const gives = (args: Record<string, unknown>, ...names: (keyof Arguments)[]): boolean =>
  names.some((name) => [args[name] ?? []].flat().length > 0);

/** Supplies a missing `task`, and moves the material to whichever of `text` and `content` that task reads. */
export function withTask(args: Record<string, unknown>): Record<string, unknown> {
  const isAboutEarlierReview = args.task === "code_review" && args.followUp && !gives(args, ...CODE);
  const task = isAboutEarlierReview ? "prompt" : args.task || impliedTask(args);
  const [right, wrong] = task === "translate" ? (["text", "content"] as const) : (["content", "text"] as const);
  const { [wrong]: material, ...rest } = args;
  const hasOwnMaterial = args[right] || args[task === "translate" ? "batch" : "url"] || task === "code_review";
  return material === undefined || hasOwnMaterial ? { ...args, task } : { ...rest, task, [right]: material };
}

function impliedTask(args: Record<string, unknown>): Task {
  const has = (...names: (keyof Arguments)[]): boolean => gives(args, ...names);
  if (has("git", "diff", "code", "focus")) return "code_review";
  if (has("schema")) return has("content", "text", "paths") ? "extract" : "prompt";
  if (has("url", "style", "sentenceCount", "bulletCount")) return "summarize";
  return has("targetLanguage", "batch") && has("text", "content", "batch") ? "translate" : "prompt";
}
