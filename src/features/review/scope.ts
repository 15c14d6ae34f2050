// Step one: finds out what is to be reviewed, and reads it.

import { relative } from "node:path";
import type { Passage } from "../../citations/code-quotes.ts";
import { clip, oneLine } from "../../core/text.ts";
import { realPath } from "../../runtime/paths.ts";
import type { Call } from "../../toolbox/call.ts";
import { numbered, quoted } from "../../toolbox/gemini.ts";
import { type FileMaterial, readMaterial } from "../../toolbox/material.ts";
import type { FileBlock } from "../../toolbox/packing.ts";
import { type Change, readChange } from "../../workspace/changes/change.ts";
import type { ChangedFile } from "../../workspace/changes/listing.ts";
import { filesOfDiff } from "../../workspace/changes/pasted-diff.ts";
import type { LeftOut } from "../../workspace/files/file.ts";
import { slashed } from "../../workspace/files/patterns.ts";
import type { ReviewRequest } from "./request.ts";
import { type Rules, readRules } from "./rules.ts";

export interface Scope {
  /** Such as "the changes in main...HEAD among src". */
  title: string;
  /** For the list of stored results. */
  subject: string;
  /** The paths that the caller gave, and the folder that they start from. */
  narrowing: { cwd?: string; paths: string[] };
  change?: Change;
  /** The files of the change, and then those of a pasted diff. */
  changed: ChangedFile[];
  pasted: ChangedFile[];
  /** Files that are reviewed as they stand. */
  standing?: FileMaterial;
  code?: { block: FileBlock; passage: Passage };
  rules: Rules[];
  leftOut: LeftOut[];
  /** There is no line for Gemini to read. */
  isEmpty: boolean;
}

export async function scopeOf(call: Call, request: ReviewRequest): Promise<Scope> {
  const change = request.change && (await readChange(call, request.change));
  const standing = request.files && (await readMaterial(call, { ...request.files, hasLineNumbers: true }));
  const pasted = request.diff ? await filesOfDiff(call, request.diff.text, request.diff.paths) : [];
  const changed = [...(change?.files ?? []), ...pasted];
  const code = request.code && pastedCode(request.code.text, request.code.filename);
  const ruled = change && (await readRules(call, change));
  const leftOut = [change, ruled, standing, call.screen].flatMap((each) => each?.leftOut ?? []);

  // A commit's message is all that is left of a pasted diff whose files were all withheld or summarised.
  const hadFiles = leftOut.length > 0 || changed.some(({ path }) => path) || Boolean(request.diff?.paths.length);
  const hasLines = changed.some(({ path, isSummary, lines, added, removed }) =>
    isSummary ? lines.length > 0 : path || added + removed > 0 || !hadFiles,
  );
  const narrowing = request.change ?? request.files ?? request.diff ?? { paths: [] };
  const words = [
    change && (request.change?.git ?? change.comparison.title),
    ...narrowing.paths,
    request.code?.filename,
  ];
  return {
    title: titleOf(call, request, change),
    subject: [...words, request.diff?.text ?? request.code?.text].filter(Boolean).join(" "),
    narrowing,
    change,
    changed,
    pasted,
    standing,
    code,
    rules: ruled?.rules ?? [],
    leftOut,
    isEmpty: !hasLines && !standing?.content.length && !code,
  };
}

const pastedCode = (text: string, file?: string): Scope["code"] => ({
  block: { identity: text, text: quoted(file ? `File ${oneLine(file)}` : "Code", numbered(text)) },
  passage: { file, firstLine: 1, text },
});

function titleOf({ cwd }: Call, request: ReviewRequest, change: Change | undefined): string {
  const list = (paths: string[]): string => clip(paths.join(", "), 200);
  const among = (paths: string[] = []): string => (paths.length > 0 ? ` among ${list(paths)}` : "");
  const folder = change && slashed(relative(realPath(cwd), change.repository.folder));
  const titles = [
    change && `the ${change.comparison.title}${folder ? ` of ${folder}` : ""}${among(request.change?.paths)}`,
    request.diff && `the given diff${among(request.diff.paths)}`,
    request.files && `the files in ${list(request.files.paths)}`,
    request.code && "the given code",
  ];
  return oneLine(titles.filter(Boolean).join(" and "));
}
