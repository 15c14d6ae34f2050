import { defineTool } from "../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const deepResearchTool = defineTool({
  name: NAME,
  description:
    "Start a long cited report as a background job ($1-7; only if the user asks). With no arguments, lists the jobs.",
  parameters,
  outputSchema,
  example: { query: "How do the main embedded databases handle concurrent writers?" },
  aliases: { question: "query", prompt: "query", jobId: "id" },
  annotations: { readOnlyHint: false, openWorldHint: true },
  titleArguments: ["query", "id"],
  isRarelyNeeded: true,
  load: async () => (await import("./run.ts")).deepResearch,
});
