import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const analyzeTool = defineTool({
  name: NAME,
  description:
    "Gemini reads 1M tokens for you: files, folders, globs (!excludes), PDF, Office, images, audio, video, YouTube, " +
    "git changes. model: pro|flash|lite. followUp: a responseId.",
  parameters,
  undeclared: ["kind", "imagePath", "imageDataBase64", "mimeType", "cwd"],
  outputSchema,
  example: { paths: ["README.md"], instructions: "List the install steps." },
  annotations: { readOnlyHint: true, openWorldHint: true },
  aliases: { question: "instructions", prompt: "instructions", path: "paths", responseId: "followUp" },
  titleArguments: ["git", "paths", "imagePath", "instructions"],
  load: async () => (await import("./run.ts")).analyze,
});
