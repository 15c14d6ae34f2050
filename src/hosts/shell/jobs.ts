import { Option } from "commander";
import { isRecord, jsonIn } from "../../core/json.ts";
import { UsageError } from "../../features/admin/words.ts";
import { askTool } from "../../features/ask/definition.ts";
import { readTool } from "../../features/read/definition.ts";
import { searchTool } from "../../features/search/definition.ts";
import type { ToolCommand } from "./command.ts";
import { FRESH, MODEL_OPTIONS, modelArguments, repeated } from "./options.ts";
import { review } from "./review.ts";

const search: ToolCommand = {
  name: "search",
  summary: "Search the web with Google, for an answer with numbered sources",
  usage: "<query>",
  examples: ['"latest Node.js LTS" --recency month', "< query.txt"],
  options: [
    repeated("--domain <name>", "Keep to this domain"),
    repeated("--exclude <name>", "Leave this domain out"),
    new Option("--recency <period>", "day, week, month or year"),
    new Option("--max-results <n>", "How many sources to list, from 1 to 20"),
    FRESH,
  ],
  tool: searchTool,
  async argumentsOf({ words, options, stdin }) {
    const query = words.join(" ") || (await stdin())?.trim();
    if (!query) throw new UsageError("Give a query, as words or on stdin.");
    const { domain = [], exclude = [] } = options as Record<string, string[]>;
    const domains = [...domain, ...exclude.map((name) => `-${name}`)];
    return {
      query,
      domains: domains.length > 0 ? domains : undefined,
      recency: options.recency,
      maxResults: options.maxResults,
      bypassCache: options.fresh,
    };
  },
};

const ask: ToolCommand = {
  name: "ask",
  summary: "Ask Gemini a question, about what is piped in if anything is",
  usage: "<question>",
  examples: ['"Explain SQLite\'s WAL mode"', '"Why did this fail?" < build.log'],
  options: [new Option("--schema <json>", "Extract JSON that fits this JSON Schema from stdin"), ...MODEL_OPTIONS],
  tool: askTool,
  async argumentsOf({ words, options, stdin }) {
    const { schema } = options;
    if (schema !== undefined && !isRecord(jsonIn(String(schema)))) {
      throw new UsageError('--schema takes a JSON object. For a file, write --schema "$(cat schema.json)".');
    }
    const [prompt, content] = [words.join(" "), await stdin()];
    if (schema !== undefined && !content) throw new UsageError("--schema extracts from stdin, which is empty.");
    if (!prompt && !content) throw new UsageError("Give a question, as words or on stdin.");
    return { task: schema === undefined ? "prompt" : "extract", prompt, content, schema, ...modelArguments(options) };
  },
};

const read: ToolCommand = {
  name: "read",
  summary: "Print web pages and PDFs as Markdown, or answer a question from them",
  usage: "<url>...",
  examples: ["https://sqlite.org/wal.html", '--question "When is WAL slower?" < urls.txt'],
  options: [new Option("--question <text>", "Answer this from the pages"), FRESH],
  tool: readTool,
  async argumentsOf({ words, options, stdin }) {
    const urls = words.length > 0 ? words : (await stdin())?.trim().split(/\s+/);
    if (!urls) throw new UsageError("Give one or more addresses, as words or on stdin.");
    return { urls, question: options.question, bypassCache: options.fresh };
  },
};

export const JOBS = [search, read, ask, review];
