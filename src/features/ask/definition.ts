import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";
import { EXAMPLES } from "./tasks.ts";

export const askTool = defineTool({
  name: NAME,
  description:
    "One Gemini call, no web search. prompt, extract (needs schema) and summarize work on content, url or paths; " +
    "translate (needs targetLanguage) on content or batch; code_review on git, paths, diff or code.",
  parameters,
  outputSchema,
  example: EXAMPLES.summarize,
  exampleFor: ({ task }) => Object.values(EXAMPLES).find((example) => example.task === task),
  aliases: { question: "prompt", instructions: "prompt", text: "content", path: "paths", responseId: "followUp" },
  annotations: { readOnlyHint: true, openWorldHint: true },
  titleArguments: ["task", "git", "paths", "targetLanguage", "url", "filename", "prompt", "title", "content"],
  load: async () => (await import("./run.ts")).ask,
});
