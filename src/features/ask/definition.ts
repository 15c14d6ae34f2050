import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";
import { EXAMPLES, withTask } from "./tasks.ts";

export const askTool = defineTool({
  name: NAME,
  description:
    "One Gemini call, no web search. Tasks take: prompt, extract (content or paths, JSON schema), summarize (content, " +
    "url or paths), translate (content or batch, targetLanguage), code_review (git, paths, diff or code; see gemini_analyze).",
  parameters,
  // `content` stands in for `text`, and `prompt` can say what most of the others do.
  undeclared: [
    "text",
    "title",
    "audience",
    "sentenceCount",
    "maxSourceCharacters",
    "sourceLanguage",
    "tone",
    "glossary",
    "preservationRules",
    "language",
    "filename",
    "useCache",
    "context",
    "bulletCount",
    "maxFindings",
    "style",
    "focus",
    "severityThreshold",
  ],
  outputSchema,
  example: EXAMPLES.summarize,
  exampleFor: ({ task }) => Object.values(EXAMPLES).find((example) => example.task === task),
  aliases: { question: "prompt", instructions: "prompt", path: "paths", responseId: "followUp" },
  infer: withTask,
  annotations: { readOnlyHint: true, openWorldHint: true },
  titleArguments: ["task", "git", "paths", "targetLanguage", "url", "filename", "prompt", "title", "text", "content"],
  load: async () => (await import("./run.ts")).ask,
});
