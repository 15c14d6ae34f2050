// Puts a change into words for Gemini: what it is, what its author said of it, its files, and what is missing from it.

import { resolve } from "node:path";
import { digestOf } from "../core/digest.ts";
import { clamp, sum } from "../core/numbers.ts";
import { clip, oneLine, plural } from "../core/text.ts";
import type { Change } from "../workspace/changes/change.ts";
import type { Commit } from "../workspace/changes/git-diff.ts";
import type { ChangedFile } from "../workspace/changes/listing.ts";
import type { InputFile } from "../workspace/files/file.ts";
import { quoted } from "./gemini.ts";
import type { FileBlock } from "./packing.ts";
import { leftOutMessages, MANY_NAMES } from "./screening.ts";

/** Commit messages get more room as more lines change. */
const MESSAGES_CHARS = { least: 2000, most: 6000, perLine: 400 };
const HOW_TO_READ =
  "Each line has its number after the change, a bar, and + if it was added. " +
  "A removed line has no number, and - after the bar. … stands for lines that are not shown.";

/** A diff that was pasted has no `comparison` and no `commits`. */
export function blocksOfChange(change: Pick<Change, "files" | "leftOut"> & Partial<Change>): FileBlock[] {
  const { comparison, commits = [], files, leftOut, selection } = change;
  if (files.length === 0) return [];
  const items = [
    comparison && `Here are the files of the ${oneLine(comparison.title)}. ${HOW_TO_READ}`,
    commits.length > 0 && quoted("Commit messages, newest first", messagesOf(commits, linesShownOf(files))),
    ...files.map((file) => blockOfFile(file, selection?.cwd)),
    leftOut.length > 0 &&
      ["The change also has files that you cannot see.", ...leftOutMessages(leftOut, MANY_NAMES)].join("\n"),
  ];
  return items.flatMap((item) => (typeof item === "string" ? { identity: item, text: item } : item || []));
}

function blockOfFile(file: ChangedFile, cwd?: string): FileBlock {
  const text = textOfFile(file);
  const block = { identity: text, text };
  if (cwd === undefined || file.text === undefined) return block;
  // A file with no patch is added whole.
  const lines = file.patch === undefined ? [] : file.lines.filter((line) => /^\d*\|[+-]/.test(line));
  const changesAlone = textOfFile({ ...file, lines, facts: [...file.facts, "sent whole above"], shortened: undefined });
  const shown = file.lines.flatMap((line) => /^\d+\|.(.*)/s.exec(line)?.[1] ?? []);
  const isWhole = shown.join("\n") === file.text.replace(/\n$/, "");
  return { ...block, file: { identity: [resolve(cwd, file.path), file.text], isWhole, changesAlone } };
}

/** The change cut down to about `maxBytes`. The files that `answer` names come first, and the rest keep their names. */
export function fittedChange(change: Change, answer: string, maxBytes: number): Change {
  const isNamed = ({ path }: ChangedFile): number => Number(answer.includes(path));
  const kept = new Set<ChangedFile>();
  let room = maxBytes;
  for (const file of change.files.toSorted((a, b) => isNamed(b) - isNamed(a))) {
    const size = Buffer.byteLength(textOfFile(file));
    if (size > room) continue;
    kept.add(file);
    room -= size;
  }
  return { ...change, files: change.files.map((file) => (kept.has(file) ? file : { ...file, lines: [] })) };
}

/** The changed lines that Gemini gets to read. */
export const linesShownOf = (files: ChangedFile[]): number =>
  sum(files.map(({ isSummary, added, removed }) => (isSummary ? 0 : added + removed)));

/** It shows a follow-up whether the change is still the same. */
export const digestOfChange = (change: Change): string => digestOf(change.files.map(textOfFile));

/** The files as a result lists them, each with the size of what was shown. */
export const inputFilesOf = (files: ChangedFile[]): InputFile[] =>
  files
    .filter(({ path }) => path)
    .map(({ path, lines }) => ({ path, mimeType: "text/plain", sizeBytes: Buffer.byteLength(lines.join("\n")) }));

function textOfFile({ path, facts, lines, shortened }: ChangedFile): string {
  const about = [...facts, shortened ?? []].flat().join("; ");
  const label = oneLine(path ? `File ${path}${about && `: ${about}`}` : "Diff");
  return lines.length > 0 ? quoted(label, lines.join("\n")) : `${label}. No line is shown.`;
}

/** Whole messages if they fit, and otherwise as many subjects as do. */
function messagesOf(commits: Commit[], lines: number): string {
  const room = clamp(MESSAGES_CHARS.least, MESSAGES_CHARS.most, lines * MESSAGES_CHARS.perLine);
  const whole = commits.map(({ id, message }) => `${id} ${message}`).join("\n\n");
  if (whole.length <= room || commits.length === 1) return clip(whole, room);
  const subjects = commits.map(({ id, message }) => `${id} ${message.split("\n", 1)[0]}`);
  return clip([`${plural(commits.length, "commit")}:`, ...subjects].join("\n"), room);
}
