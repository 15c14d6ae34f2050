import { Type } from "typebox";
import { defineTool } from "../../../toolbox/define.ts";
import { flag, list, output, text } from "../../../toolbox/schema.ts";

export const statusTool = defineTool({
  name: "gemini_status",
  description: "Check which routes to Gemini work, and who pays.",
  parameters: Type.Object({}),
  outputSchema: output({ ready: flag(), routes: list(Type.Object({ route: text(), state: text(), gap: text() })) }),
  example: {},
  annotations: { readOnlyHint: true, openWorldHint: false },
  isRarelyNeeded: true,
  titleArguments: [],
  async load() {
    const { statusReport } = await import("./run.ts");
    return async (call) => statusReport(call.runtime, await call.routeStatus());
  },
});
