// Puts a change into words for Gemini: what it is, what its author said of it, its files, and what is missing from it.

import { digestOf } from "../core/digest.ts";
import { clip, oneLine, plural } from "../core/text.ts";
import type { Change } from "../workspace/changes/change.ts";
import type { Commit } from "../workspace/changes/git-diff.ts";
import type { ChangedFile } from "../workspace/changes/listing.ts";
import type { InputFile } from "../workspace/files/file.ts";
import { quoted } from "./gemini.ts";
import type { Block } from "./packing.ts";
import { leftOutMessages, MANY_NAMES } from "./screening.ts";

const MAX_MESSAGES_CHARS = 6000;
const HOW_TO_READ =
  "Each line has its number after the change, a bar, and + if it was added. " +
  "A removed line has no number, and - after the bar. … stands for lines that are not shown.";

/** A diff that was pasted has no `comparison` and no `commits`. */
export function blocksOfChange(change: Pick<Change, "files" | "leftOut"> & Partial<Change>): Block[] {
  const { comparison, commits = [], files, leftOut } = change;
  if (files.length === 0) return [];
  const texts = [
    comparison && `Here are the files of the ${oneLine(comparison.title)}. ${HOW_TO_READ}`,
    commits.length > 0 && quoted("Commit messages, newest first", messagesOf(commits)),
    ...files.map(textOfFile),
    leftOut.length > 0 &&
      ["The change also has files that you cannot see.", ...leftOutMessages(leftOut, MANY_NAMES)].join("\n"),
  ];
  return texts.flatMap((text) => (text ? { identity: text, text } : []));
}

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
function messagesOf(commits: Commit[]): string {
  const whole = commits.map(({ id, message }) => `${id} ${message}`).join("\n\n");
  if (whole.length <= MAX_MESSAGES_CHARS || commits.length === 1) return clip(whole, MAX_MESSAGES_CHARS);
  const subjects = commits.map(({ id, message }) => `${id} ${message.split("\n", 1)[0]}`);
  return clip([`${plural(commits.length, "commit")}:`, ...subjects].join("\n"), MAX_MESSAGES_CHARS);
}
