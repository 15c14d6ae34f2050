import { isRecord, jsonIn } from "../../core/json.ts";
import { statusTool } from "../../features/admin/status-tool/definition.ts";
import { askTool } from "../../features/ask/definition.ts";
import { readTool } from "../../features/read/definition.ts";
import { searchTool } from "../../features/search/definition.ts";
import { type Command, type Option, type Typed, UsageError } from "./command.ts";

const FRESH: Option = { type: "boolean", help: "Do not reuse a stored answer" };

const MODEL_OPTIONS: Record<string, Option> = {
  model: { type: "string", placeholder: "name", help: "pro, flash, lite or a model's id" },
  thinking: { type: "string", placeholder: "level", help: "minimal, low, medium or high" },
  "follow-up": { type: "string", placeholder: "id", help: "Continue from the result with this responseId" },
};

const modelArguments = ({ model, thinking, "follow-up": followUp }: Typed["options"]) => ({
  model,
  thinking,
  followUp,
});

const search: Command = {
  summary: "Search the web with Google, for an answer with numbered sources",
  usage: "<query>",
  examples: ['search "latest Node.js LTS" --recency month', "search < query.txt"],
  options: {
    domain: { type: "string", multiple: true, placeholder: "name", help: "Keep to this domain; may be repeated" },
    exclude: { type: "string", multiple: true, placeholder: "name", help: "Leave this domain out; may be repeated" },
    recency: { type: "string", placeholder: "period", help: "day, week, month or year" },
    "max-results": { type: "string", placeholder: "n", help: "How many sources to list, from 1 to 20" },
    fresh: FRESH,
  },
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
      maxResults: options["max-results"],
      bypassCache: options.fresh,
    };
  },
};

const ask: Command = {
  summary: "Ask Gemini a question, about what is piped in if anything is",
  usage: "<question>",
  examples: ['ask "Explain SQLite\'s WAL mode"', 'ask "Why did this fail?" < build.log'],
  options: {
    schema: { type: "string", placeholder: "json", help: "Extract JSON that fits this JSON Schema from stdin" },
    ...MODEL_OPTIONS,
  },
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

const read: Command = {
  summary: "Print web pages and PDFs as Markdown, or answer a question from them",
  usage: "<url>...",
  examples: ["read https://sqlite.org/wal.html", 'read --question "When is WAL slower?" < urls.txt'],
  options: {
    question: { type: "string", placeholder: "text", help: "Answer this from the pages" },
    fresh: FRESH,
  },
  tool: readTool,
  async argumentsOf({ words, options, stdin }) {
    const urls = words.length > 0 ? words : (await stdin())?.trim().split(/\s+/);
    if (!urls) throw new UsageError("Give one or more addresses, as words or on stdin.");
    return { urls, question: options.question, bypassCache: options.fresh };
  },
};

const review: Command = {
  summary: "Review uncommitted work, a commit, a range of commits, files, or a diff that is piped in",
  usage: "[commit or range]",
  examples: ["review", "review main...HEAD --focus security", "review --path src/auth", "review < change.diff"],
  options: {
    staged: { type: "boolean", help: "Review only what is staged" },
    path: { type: "string", multiple: true, placeholder: "glob", help: "Files to review, or to keep a change to" },
    focus: { type: "string", multiple: true, placeholder: "topic", help: "Such as security, performance or tests" },
    prompt: { type: "string", placeholder: "text", help: "More instructions" },
    ...MODEL_OPTIONS,
    fresh: FRESH,
  },
  tool: askTool,
  async argumentsOf({ words, options, stdin }) {
    const { staged, path: paths, focus, prompt, fresh: bypassCache } = options;
    const [git, ...extra] = staged ? ["staged", ...words] : words;
    if (extra.length > 0) throw new UsageError("Give one commit or range, or --staged. Name files with --path.");
    const isNamed = git !== undefined || paths !== undefined;
    const diff = isNamed ? undefined : await stdin();
    const material = isNamed || diff ? { git, paths, diff } : { git: "working" };
    return { task: "code_review", ...material, focus, prompt, bypassCache, ...modelArguments(options) };
  },
};

const status: Command = {
  summary: "Show which routes to Gemini work, and who pays",
  usage: "",
  examples: ["status --json"],
  options: {},
  tool: statusTool,
  async argumentsOf({ words }) {
    if (words.length > 0) throw new UsageError("It takes no arguments.");
    return {};
  },
};

export const COMMANDS = new Map(Object.entries({ search, read, ask, review, status }));
