import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const readTool = defineTool({
  name: NAME,
  description: "Read up to 20 URLs (pages, PDFs, Office files, images) as Markdown, or answer a question from them.",
  parameters,
  outputSchema,
  example: { urls: ["https://example.com/wal"], question: "When is WAL mode slower?" },
  aliases: { url: "urls", query: "question", prompt: "question", instructions: "question" },
  annotations: { readOnlyHint: true, openWorldHint: true },
  titleArguments: ["question", "urls"],
  load: async () => (await import("./run.ts")).read,
});
