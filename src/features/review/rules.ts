// The files in which a project tells its agents and reviewers how to work. They are read from before the change, so
// that a change cannot rewrite the rules of its own review.

import { posix, relative } from "node:path";
import { clip, oneLine } from "../../core/text.ts";
import { decodeText } from "../../runtime/decode.ts";
import type { Call } from "../../toolbox/call.ts";
import { fenced } from "../../toolbox/gemini.ts";
import type { Change } from "../../workspace/changes/change.ts";
import { readBlobs } from "../../workspace/files/blobs.ts";
import type { LeftOut } from "../../workspace/files/file.ts";
import { slashed } from "../../workspace/files/patterns.ts";
import { fieldsOf } from "../../workspace/git.ts";
import { promptText } from "./prompts.ts";

export interface Rules {
  path: string;
  text: string;
  isCut?: boolean;
}

/** The first is for reviewers alone, so it comes first. */
const NAMES = ["REVIEW.md", "AGENTS.md", "GEMINI.md", "CLAUDE.md"];
const TREE_ROW = /^(\d+) blob (\w+)\t(.*)$/s;
const LINK = "120000";

/** Those of the changed files' folders and of each folder above, outermost first. */
export async function readRules(
  { screen, signal }: Call,
  { repository, comparison, files, withholds }: Change,
): Promise<{ rules: Rules[]; leftOut: LeftOut[] }> {
  const start = slashed(relative(repository.top, repository.folder));
  const folders = new Set(files.flatMap(({ path }) => foldersOver(posix.join(start, path))));
  const names = [...folders].flatMap((folder) => NAMES.map((name) => posix.join(folder, name)));

  const rules: Rules[] = [];
  const leftOut: LeftOut[] = [];
  for (const { name, source, bytes } of await filesAt(repository, comparison.from, names, signal)) {
    const decoded = await decodeText(bytes);
    if (!decoded?.text.trim()) continue;
    const [{ path }, file] = [repository.originOf(name), repository.originOf(source)];
    const passed = await screen.pass({ file, text: decoded.text });
    if ("withheld" in passed) {
      leftOut.push({ path: file.path, reason: withholds(file) ?? passed.withheld });
      continue;
    }
    const text = passed.text.trim();
    // Projects often keep one text under several of these names.
    const isCopy = rules.some((other) => other.text === text && posix.dirname(other.path) === posix.dirname(path));
    if (!isCopy) rules.push({ path, text });
  }
  return { rules, leftOut };
}

/** Those of these files that a commit has. A link is followed once, to a `source` in the same commit. */
async function filesAt({ run, top }: Change["repository"], commit: string, names: string[], signal?: AbortSignal) {
  const rows = fieldsOf(await run(["ls-tree", "-z", "-r", commit])).map((row) => TREE_ROW.exec(row) ?? []);
  const tree = new Map(rows.map(([, mode, id = "", name]) => [name, { id, isLink: mode === LINK }]));
  const read = async (wanted: string[]) => {
    const blobs = await readBlobs(
      top,
      wanted.flatMap((name) => tree.get(name)?.id ?? []),
      signal,
    );
    return (name: string) => blobs.get(tree.get(name)?.id ?? "");
  };
  const targetOf = await read(names.filter((name) => tree.get(name)?.isLink));
  const sourceOf = (name: string): string =>
    tree.get(name)?.isLink ? posix.join(posix.dirname(name), String(targetOf(name))) : name;
  const bytesOf = await read(names.map(sourceOf).filter((source) => !tree.get(source)?.isLink));
  return names.flatMap((name) => {
    const bytes = bytesOf(sourceOf(name));
    return bytes ? { name, source: sourceOf(name), bytes } : [];
  });
}

/** A short file stays whole, and the longer ones share what it leaves of the room. */
export function fitRules(rules: Rules[], room: number): Rules[] {
  const lengths = rules.map(({ text }) => text.length).sort((a, b) => a - b);
  let [left, share] = [room, room];
  for (const [index, length] of lengths.entries()) {
    share = Math.floor(left / (lengths.length - index));
    if (length > share) break;
    left -= length;
  }
  return rules.map((each) =>
    each.text.length > share ? { ...each, text: clip(each.text, share), isCut: true } : each,
  );
}

export function rulesFor(rules: Rules[], paths: string[]): Rules[] {
  const folders = new Set(paths.flatMap(foldersOver));
  return rules.filter(({ path }) => path.startsWith("../") || folders.has(posix.dirname(path)));
}

export function rulesText(rules: Rules[]): string | undefined {
  if (rules.length === 0) return undefined;
  return [promptText("rules"), ...rules.map(({ path, text }) => `Rules in ${oneLine(path)}:\n${fenced(text)}`)].join(
    "\n\n",
  );
}

function foldersOver(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === path ? [] : [...foldersOver(folder), folder];
}
