// The three tools with which Gemini looks through a tree. Each result is bounded, and says how to get the rest.

import type { ToolSpec } from "../../core/bridge.ts";
import { formatCount } from "../../core/numbers.ts";
import { clip, oneLine, plural } from "../../core/text.ts";
import type { FunctionCall } from "../../core/tool-offer.ts";
import { isLockFile } from "../files/lock-files.ts";
import { globMatcher } from "./glob.ts";
import type { Tree, TreeFile } from "./tree.ts";

const MAX_RESULT_CHARS = 40_000;
const MAX_LINE_CHARS = 2000;
const MAX_LISTED = 300;
const MAX_MATCHES = 100;
const MAX_MATCHES_IN_A_FILE = 20;
const MAX_PATTERN_CHARS = 200;
/** Of a matching line, so much is shown on each side of the match. */
const MARGIN_CHARS = 100;

const glob = { type: "string", description: "Only these files, such as src, *.py or src/**/*.{ts,tsx}" };
const objectOf = (properties: object, ...required: string[]): object => ({ type: "object", properties, required });

export const READ_ONLY_TOOLS: ToolSpec[] = [
  {
    name: "read_file",
    description: "Reads a text file of the project, or some of its lines. Each line is given with its number.",
    parameters: objectOf(
      {
        path: { type: "string", description: "From the top of the project" },
        startLine: { type: "integer", description: "From 1" },
        endLine: { type: "integer", description: "Inclusive" },
      },
      "path",
    ),
  },
  {
    name: "search_files",
    description:
      "Finds the lines of the project that hold a text, in any letter case, as path:line|text. Without a glob it skips lock files.",
    parameters: objectOf(
      { pattern: { type: "string", description: "Plain text within one line. Not a regular expression" }, glob },
      "pattern",
    ),
  },
  {
    name: "list_files",
    description: "Lists the project's files. Where there are many, it counts those in each folder.",
    parameters: objectOf({ glob }),
  },
];

export interface ToolOutput {
  text: string;
  isError: boolean;
  /** The file that `read_file` opened. */
  opened?: TreeFile;
  /** The files from which a search showed lines. */
  matched?: TreeFile[];
}

const refusal = (text: string): ToolOutput => ({ text: clip(text, MAX_LINE_CHARS), isError: true });

/** Arguments are as the model wrote them. A fault in them is the model's to mend, so it is returned and not thrown. */
export async function runReadOnlyTool(
  tree: Tree,
  { name, args }: FunctionCall,
  progress: (text: string) => void,
): Promise<ToolOutput> {
  const [path, pattern, glob] = [args.path, args.pattern, args.glob].map((value) => String(value ?? ""));
  const show = (action: string, subject = ""): void => progress(clip(oneLine(`${action} ${subject}`), 120));
  if (name === "read_file") {
    show("Reading", path);
    return path ? readFile(tree, path, Number(args.startLine) || 1, Number(args.endLine)) : refusal("Give a path.");
  }
  const matches = globMatcher(glob || "**");
  if (!matches) return refusal("That glob is too long, or has too many alternatives.");
  if (name === "list_files") {
    show("Listing", glob || "files");
    return { text: listingOf(tree.paths.filter(matches)), isError: false };
  }
  if (name !== "search_files") return refusal(`There is no tool ${name}.`);
  show("Searching for", pattern);
  // Lock files name everything, so they would crowd out the code.
  return searchFiles(tree, pattern ?? "", tree.paths.filter(glob ? matches : (name) => !isLockFile(name)));
}

async function readFile(tree: Tree, path: string, startLine: number, endLine: number): Promise<ToolOutput> {
  const file = await tree.read(path);
  if ("refusal" in file) return refusal(file.refusal);
  if (file.text === "") return { text: `${file.path} is empty.`, isError: false, opened: file };
  const lines = file.text.replace(/\n$/, "").split("\n");
  const first = Math.max(1, Math.floor(startLine));
  const last = Math.min(lines.length, endLine > 0 ? Math.floor(endLine) : lines.length);
  if (first > last) return refusal(`No line is in that range. ${file.path} has ${plural(lines.length, "line")}.`);
  let [shown, next] = ["", first];
  for (; next <= last && shown.length < MAX_RESULT_CHARS - MAX_LINE_CHARS; next++) {
    shown += `\n${next}|${clip(lines[next - 1] ?? "", MAX_LINE_CHARS)}`;
  }
  const rest = next <= last ? `\nFor more, give startLine ${next}.` : "";
  const text = `${file.path}, lines ${first} to ${next - 1} of ${lines.length}:${shown}${rest}`;
  return { text, isError: false, opened: file };
}

async function searchFiles(tree: Tree, pattern: string, names: string[]): Promise<ToolOutput> {
  if (!pattern.trim() || pattern.includes("\n") || pattern.length > MAX_PATTERN_CHARS) {
    return refusal(`Give a pattern of one line, with at most ${MAX_PATTERN_CHARS} characters.`);
  }
  if (names.length === 0) return refusal("No file matches that glob.");
  const literal = new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const [rows, matched, tooLarge] = [[] as string[], [] as TreeFile[], [] as string[]];
  const files = tree.search(
    names,
    (text) => literal.test(text),
    (path) => tooLarge.push(path),
  );
  for await (const file of files) {
    if (rows.length >= MAX_MATCHES) {
      rows.push("More files match. Narrow the pattern or the glob.");
      break;
    }
    matched.push(file);
    rows.push(...matchingLines(file, literal));
  }
  if (rows.length === 0) rows.push("No line holds that text. The pattern is plain text, not a regular expression.");
  if (tooLarge.length > 0) rows.push(clip(`Too large to search: ${tooLarge.join(", ")}`, MAX_LINE_CHARS));
  return { text: clip(rows.join("\n"), MAX_RESULT_CHARS), isError: false, matched };
}

function matchingLines({ path, text }: TreeFile, literal: RegExp): string[] {
  const rows: string[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    const match = literal.exec(line);
    if (!match) continue;
    if (rows.length === MAX_MATCHES_IN_A_FILE) return [...rows, `${path} has more matches, from line ${index + 1}.`];
    const start = Math.max(0, match.index - MARGIN_CHARS);
    const shown = clip(line.slice(start), match[0].length + 2 * MARGIN_CHARS).toWellFormed();
    rows.push(`${path}:${index + 1}|${start > 0 ? "…" : ""}${shown}`);
  }
  return rows;
}

/** Every name if there are few, or else folders with their counts, as deep as there is room for. */
export function listingOf(names: string[]): string {
  const rowsAt = (depth: number): string[] =>
    [...Map.groupBy(names, (name) => name.split("/", depth).join("/"))].map(([path, [first, ...others]]) =>
      others.length === 0 ? `${first}` : `${path}/ (${formatCount(others.length + 1)} files)`,
    );
  let rows = names.length <= MAX_LISTED ? names : rowsAt(1);
  for (let depth = 2; rows.length < names.length; depth++) {
    const deeper = rowsAt(depth);
    // One folder and its count would tell the model nothing that it did not ask.
    if (deeper.length > MAX_LISTED && rows.length > 1) break;
    rows = deeper;
  }
  const more = rows.length > MAX_LISTED ? `\n${formatCount(rows.length - MAX_LISTED)} more. Narrow the glob.` : "";
  return clip(rows.slice(0, MAX_LISTED).join("\n"), MAX_RESULT_CHARS) + more || "No file matches.";
}
