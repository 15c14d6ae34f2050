import { defineTool } from "../../../toolbox/define.ts";
import { NAME, outputSchema, parameters } from "./schema.ts";

/** A web search with the name, output format and error codes of pi-gemini-cli-search. */
export const cliSearchTool = defineTool({
  name: NAME,
  description: "Search the web for current information.",
  parameters,
  outputSchema,
  example: { query: "latest Node.js LTS" },
  annotations: { readOnlyHint: true, openWorldHint: true },
  titleArguments: ["query"],
  hasBriefFooter: true,
  errorCodes: {
    byKind: {
      missing: "CLI_NOT_FOUND",
      auth: "NOT_AUTHENTICATED",
      stalled: "TIMEOUT",
      unresponsive: "TIMEOUT",
      empty: "PARSE_ERROR",
    },
    otherwise: "SEARCH_FAILED",
  },
  isHidden: (settings) => !settings.searchEnabled,
  optIn: {
    isOn: (settings) => settings.searchOverride,
    replaces: { names: ["search-the-web", "search_and_read", "google_search"], providerType: /^web_search_\d+$/ },
  },
  load: async () => (await import("./run.ts")).cliSearch,
});
