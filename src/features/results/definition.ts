import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const resultsTool = defineTool({
  name: NAME,
  description: "Page or search a stored gemini_* result (get, responseId) or find earlier ones (recall, query).",
  parameters,
  outputSchema,
  example: { action: "recall", query: "node lts", k: 5 },
  annotations: { readOnlyHint: true, openWorldHint: false },
  titleArguments: ["action", "query", "responseId"],
  pagesItself: true,
  load: async () => (await import("./run.ts")).results,
});
