import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const analyzeTool = defineTool({
  name: NAME,
  description:
    "Gemini reads 1M tokens for you: files, folders, globs, PDF, Office, images, audio, video, YouTube, " +
    "git changes.",
  parameters,
  outputSchema,
  example: { paths: ["README.md"], instructions: "List the install steps." },
  annotations: { readOnlyHint: true, openWorldHint: true },
  aliases: {
    question: "instructions",
    prompt: "instructions",
    path: "paths",
    imagePath: "paths",
    responseId: "followUp",
  },
  titleArguments: ["git", "paths", "instructions"],
  load: async () => (await import("./run.ts")).analyze,
});
