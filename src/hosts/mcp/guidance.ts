// What tells a model, and its user, when to use the tools.
import { readFileSync } from "node:fs";
import { type GetPromptResult, type Prompt, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { packagePath } from "../../runtime/package-files.ts";

/**
 * Claude Code and Codex defer a server's tools, so at first this is all that their model knows of them. Codex 0.177
 * shows only 250 characters, so the first sentence names each main job.
 */
export const INSTRUCTIONS = [
  "Use gemini_search to Google anything current or uncertain, gemini_read for a URL's text,",
  "gemini_research to check claims, gemini_review to review a git change,",
  "gemini_analyze to ask about a codebase, PDF, image, audio or video.",
  "gemini_ask extracts, summarizes and translates.",
  "gemini_results gives the rest of a long result, or an earlier one.",
  "If an error names a pi-gemini command, show it to the user: consent and sign-in are theirs to give.",
].join(" ");

/** Each is the plugin's skill of the same name. */
export const PROMPTS = [
  {
    name: "review",
    title: "Review a change with Gemini",
    description: "Get a second opinion on a git change, and check each finding.",
    arguments: [{ name: "change", description: "working, staged, a commit or a range" }],
  },
  {
    name: "research",
    title: "Research with Gemini",
    description: "Answer a question from the web, with checked quotations.",
    arguments: [{ name: "question", description: "What to find out" }],
  },
] satisfies Prompt[];

export function promptNamed(name: string, given: Record<string, string> = {}): GetPromptResult {
  const prompt = PROMPTS.find((prompt) => prompt.name === name);
  if (!prompt) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt ${name}.`);
  const skill = readFileSync(packagePath(`plugin/skills/${name}/SKILL.md`), "utf8");
  const steps = skill.replace(/^---.*?^---/ms, "").trim();
  // Claude Code 2.1 passes only the first word of an argument, but shows its model the whole command.
  const values = prompt.arguments.flatMap(({ name }) =>
    given[name] ? `The ${name}, unless the user typed more of it: ${given[name]}` : [],
  );
  const text = [steps, ...values].join("\n\n");
  return { description: prompt.description, messages: [{ role: "user", content: { type: "text", text } }] };
}
