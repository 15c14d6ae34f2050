import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const reviewTool = defineTool({
  name: NAME,
  description:
    "Have Gemini review a change in git. It reads the change itself, opens callers and other files, and verifies " +
    "its findings. Each has a severity, file, line and fix.",
  parameters,
  outputSchema,
  example: { git: "main...HEAD", prompt: "Look for races." },
  aliases: { instructions: "prompt", question: "prompt", path: "paths", responseId: "followUp" },
  annotations: { readOnlyHint: true, openWorldHint: true },
  titleArguments: ["git", "base", "cwd", "paths", "prompt"],
  load: async () => (await import("./run.ts")).run,
});
