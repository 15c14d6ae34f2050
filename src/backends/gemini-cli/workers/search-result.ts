// Gemini CLI tells its client only that a search ran. What it found is in the text that the CLI gives the model.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Grounding } from "../../../core/events.ts";
import type { Failure } from "../../../core/failure.ts";
import { liftMarkers } from "../../../core/markers.ts";
import { classifyApiError } from "../../api/errors.ts";
import { statusIn } from "../translator.ts";

export const SEARCH_TOOL = "google_web_search";

export interface ToolResponse {
  functionResponse?: { response?: { output?: unknown } };
}

interface LoggedCall {
  id?: string;
  name?: string;
  args?: { query?: string };
  result?: ToolResponse[];
}

const SOURCES = "\n\nSources:\n";

/** The searches in a session's log. The format is private, so one that has changed yields none. */
export function loggedSearches(folder: string | undefined, sessionId: string): Grounding[] {
  try {
    const name = folder && readdirSync(folder).find((name) => name.endsWith(`-${sessionId.slice(0, 8)}.jsonl`));
    if (!name) return [];
    // The last line may be half written.
    const lines = readFileSync(join(folder, name), "utf8").split("\n").slice(0, -1);
    const calls = lines.flatMap((line): LoggedCall[] => JSON.parse(line).toolCalls ?? []);
    // A call is logged again each time that it changes.
    return [...new Map(calls.map((call) => [call.id, call])).values()]
      .filter(({ name }) => name === SEARCH_TOOL)
      .flatMap(({ args, result }) => parseSearch(args?.query ?? "", result) ?? []);
  } catch {
    return [];
  }
}

/** Reads one search's result. One that found nothing has no text; one in an unknown form is `undefined`. */
export function parseSearch(query: string, result: ToolResponse[] | undefined): Grounding | undefined {
  const output = result?.[0]?.functionResponse?.response?.output;
  if (typeof output !== "string") return undefined;
  if (output.startsWith("No search results")) return { text: "", queries: [query], sources: [], supports: [] };
  const heading = `Web search results for "${query}":\n\n`;
  if (!output.startsWith(heading)) return undefined;

  const body = output.slice(heading.length).replace(/^<untrusted_context[^>]*>\n(.*)\n<\/untrusted_context>$/s, "$1");
  const { cited, listed } = splitSources(body);
  return liftMarkers(cited, new Map(listed.map((source, index) => [index + 1, source])), query);
}

/** Only a numbered list at the very end is the CLI's. */
function splitSources(body: string): { cited: string; listed: Grounding["sources"] } {
  const start = body.lastIndexOf(SOURCES);
  const entries = start < 0 ? [] : numberedEntries(body.slice(start + SOURCES.length));
  const isList = entries.at(-1)?.endsWith(")");
  return isList ? { cited: body.slice(0, start), listed: entries.map(parseSource) } : { cited: body, listed: [] };
}

/** The text after `[1]`, `[2]` and so on. The CLI escapes nothing, so an entry can run over several lines. */
function numberedEntries(list: string): string[] {
  const entries: string[] = [];
  for (const line of list.split("\n")) {
    const label = `[${entries.length + 1}] `;
    if (line.startsWith(label)) entries.push(line.slice(label.length));
    else if (entries.length === 0) return [];
    else entries.push(`${entries.pop()}\n${line}`);
  }
  return entries;
}

/** Reads `title (url)`, where both can hold spaces and brackets. An entry with no address keeps its number. */
function parseSource(entry: string): Grounding["sources"][number] {
  const [, title = entry, url = ""] = /^(.*) \(([a-z][\w+.-]*:\/\/.*)\)$/is.exec(entry) ?? [];
  return { url, title };
}

/** Classifies an error that arrives as prose. A failed search quotes its query, which must not sway the verdict. */
export function classifyProse(text: string): Failure {
  const cause = text.replace(/^Error during web search for query ".*": (?=Failed to generate content)/s, "");
  return classifyApiError(statusIn(cause), cause);
}
