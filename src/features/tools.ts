import type { Tool } from "../toolbox/define.ts";
import { statusTool } from "./admin/status-tool/definition.ts";
import { analyzeTool } from "./analyze/definition.ts";
import { askTool } from "./ask/definition.ts";
import { deepResearchTool } from "./deep-research/definition.ts";
import { readTool } from "./read/definition.ts";
import { researchTool } from "./research/definition.ts";
import { resultsTool } from "./results/definition.ts";
import { reviewTool } from "./review/definition.ts";
import { cliSearchTool } from "./search/cli-search/definition.ts";
import { searchTool } from "./search/definition.ts";

/** Every tool, in the order that hosts list them. */
export const TOOLS: readonly Tool[] = [
  searchTool,
  researchTool,
  readTool,
  askTool,
  analyzeTool,
  reviewTool,
  resultsTool,
  statusTool,
  cliSearchTool,
  deepResearchTool,
];

export const TOOL_NAMES: readonly string[] = TOOLS.map(({ name }) => name);
