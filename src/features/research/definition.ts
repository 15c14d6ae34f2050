import { clip } from "../../core/text.ts";
import { defineTool } from "../../toolbox/define.ts";
import { REQUEST_OPTIONS } from "../../toolbox/schema.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

export const researchTool = defineTool({
  name: NAME,
  description:
    "Cited findings from the web or sources. hydrateSources checks quotes on the pages; claims are fact-checked.",
  parameters,
  undeclared: ["hydrationMode", "useCache", "useRecall", "bypassRecall", ...REQUEST_OPTIONS],
  outputSchema,
  example: { query: "how SQLite WAL mode works", hydrateSources: true },
  // Claims can stand without a query.
  infer: (args) => (args.query || !args.claims ? args : { ...args, query: clip([args.claims].flat().join(" "), 4000) }),
  annotations: { readOnlyHint: true, openWorldHint: true },
  titleArguments: ["query"],
  load: async () => (await import("./run.ts")).research,
});
