import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const searchTool = defineTool({
  name: NAME,
  description: "Search the web with Google: an answer with numbered sources.",
  parameters,
  outputSchema,
  example: { query: "latest Node.js LTS", maxResults: 4, recency: "month" },
  annotations: { readOnlyHint: true, openWorldHint: true },
  titleArguments: ["query"],
  load: async () => (await import("./run.ts")).search,
});
