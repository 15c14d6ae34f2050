import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const researchTool = defineTool({
  name: NAME,
  description: "Research a question or fact-check claims: cited findings from the web or from given sources.",
  parameters,
  outputSchema,
  example: { query: "how SQLite WAL mode works", hydrateSources: true },
  annotations: { readOnlyHint: true, openWorldHint: true },
  titleArguments: ["query", "claims"],
  load: async () => (await import("./run.ts")).research,
});
