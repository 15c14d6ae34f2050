import { Option } from "commander";
import { UsageError } from "../../features/admin/words.ts";
import { readTool } from "../../features/read/definition.ts";
import { researchTool } from "../../features/research/definition.ts";
import { searchTool } from "../../features/search/definition.ts";
import { ask } from "./ask.ts";
import type { ToolCommand } from "./command.ts";
import { deepResearch } from "./deep-research.ts";
import { FRESH, MODEL_OPTIONS, modelArguments, repeated, SEARCH_OPTIONS, searchArguments } from "./options.ts";
import { review } from "./review.ts";

const search: ToolCommand = {
  name: "search",
  summary: "Search the web with Google, for an answer with numbered sources",
  usage: "<query>",
  examples: ['"latest Node.js LTS" --recency month', "< query.txt"],
  options: [...SEARCH_OPTIONS, ...MODEL_OPTIONS],
  async run({ words, options, stdin }, use) {
    const query = words.join(" ") || (await stdin())?.trim();
    if (!query) throw new UsageError("Give a query, as words or on stdin.");
    return use(searchTool, { query, ...searchArguments(options), ...modelArguments(options) });
  },
};

const research: ToolCommand = {
  name: "research",
  summary: "Write a short cited report on a question, or check claims",
  usage: "<question>",
  examples: ['"Is SQLite safe on NFS?" --check-quotes', '--claim "Node.js 22 is an LTS release"'],
  options: [
    repeated("--claim <text>", "A statement to check"),
    new Option("--check-quotes", "Fetch the sources, and check each quotation against them"),
    ...SEARCH_OPTIONS,
    ...MODEL_OPTIONS,
  ],
  async run({ words, options, stdin }, use) {
    const { claim: claims, checkQuotes: hydrateSources } = options;
    const query = words.join(" ") || (claims ? undefined : (await stdin())?.trim());
    if (!query && !claims) throw new UsageError("Give a question, as words or on stdin, or a --claim.");
    const how = { ...searchArguments(options), ...modelArguments(options) };
    return use(researchTool, { query, claims, hydrateSources, ...how });
  },
};

const read: ToolCommand = {
  name: "read",
  summary: "Print web pages and PDFs as Markdown, or answer a question from them",
  usage: "<url>...",
  examples: ["https://sqlite.org/wal.html", '--question "When is WAL slower?" < urls.txt'],
  options: [new Option("--question <text>", "Answer this from the pages"), ...MODEL_OPTIONS, FRESH],
  async run({ words, options, stdin }, use) {
    const urls = words.length > 0 ? words : (await stdin())?.trim().split(/\s+/);
    if (!urls) throw new UsageError("Give one or more addresses, as words or on stdin.");
    return use(readTool, { urls, question: options.question, bypassCache: options.fresh, ...modelArguments(options) });
  },
};

export const TOOL_COMMANDS = [search, read, ask, review, research, deepResearch];
