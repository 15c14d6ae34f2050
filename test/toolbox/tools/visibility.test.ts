import { expect, test } from "vitest";
import { cliSearchTool } from "../../../src/features/search/cli-search/definition.ts";
import { withoutTools } from "../../../src/hosts/pi/tools/visibility.ts";

test("the override also strips search tools that were added straight to a request", () => {
  const kept = [{ name: "web_search" }, { function: { name: "fetch_page" } }];
  const replaced = [{ type: "web_search_20250305", name: "web_search" }, { function: { name: "search-the-web" } }];
  expect(withoutTools({ model: "m", tools: [...replaced, ...kept] }, [cliSearchTool.optIn.replaces])).toEqual({
    model: "m",
    tools: kept,
  });
});
