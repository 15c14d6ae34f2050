// Splits a diff that was pasted or piped in into its files. It has passed the screen, as every argument has.

import { resolve } from "node:path";
import { realPath } from "../../runtime/paths.ts";
import type { FileContext } from "../files/context.ts";
import { COLOUR, type Section, sectionsOf } from "../screen/diff.ts";
import { generatedKindOf } from "./generated.ts";
import {
  type ChangedFile,
  countsOf,
  listingOf,
  MAX_GENERATED_CHARS,
  openingOf,
  shortLine,
  summaryOf,
} from "./listing.ts";
import { isNotebook } from "./notebook.ts";
import { PathFilter } from "./path-filter.ts";
import { linesOf, rowsOfPatch } from "./rows.ts";

/** What the screen leaves in place of a file's patch. The file is on its list of those left out. */
const WITHHELD = /^\[The patch of .* is withheld\.\]$/gm;
/** Neither a file's heading nor the line above a mailed patch's signature. */
const CHANGED_LINE = /^(?!\+\+\+ |--- |-- $)[+-]/;

/** Text between the patches, such as a commit's message, is kept as a file with no path. */
export async function filesOfDiff({ cwd, screen }: FileContext, diff: string, paths: string[]): Promise<ChangedFile[]> {
  const locate = (path: string): string => resolve(realPath(cwd), path);
  const filter = new PathFilter(paths, locate);
  const files: ChangedFile[] = [];
  for (const section of sectionsOf(diff)) {
    await screen.pause();
    const [path] = section.names;
    if (path && !filter.admits(section.names.map(locate))) continue;
    const file = fileOf(section, path !== undefined && filter.names(locate(path)));
    if (path || file.lines.some((line) => line.trim())) files.push(file);
  }
  return files;
}

function fileOf({ text, names: [path = ""], hunks }: Section, isNamed: boolean): ChangedFile {
  const patch = text.replace(COLOUR, "").replace(/\r\n/g, "\n");
  const written = linesOf(path ? patch : patch.replace(WITHHELD, "").replace(/\n{3,}/g, "\n\n"));
  const changedLines = path || hunks.length > 0 ? written.filter((line) => CHANGED_LINE.test(line)) : [];
  const opening = hunks.find(({ after }) => after.firstLine === 1);
  const evidence = { path, changedLines, text: opening?.after.text, isNew: opening?.before.text === "" };
  const generated = path && !isNamed ? generatedKindOf(evidence) : undefined;
  if (generated && patch.length > MAX_GENERATED_CHARS) {
    return summaryOf({ path, generated, changedLines, facts: [] }, openingOf(generated, changedLines));
  }

  const file = { path, ...countsOf(changedLines), facts: [], patch: text };
  const rows = isNotebook(path) ? rowsOfPatch(patch) : [];
  if (rows.length > 0) return { ...file, ...listingOf(path, rows, evidence.isNew ? evidence.text : undefined) };
  const lines = written.map(shortLine);
  const isCut = lines.some((line, index) => line !== written[index]);
  return { ...file, lines, shortened: isCut ? "long lines cut" : undefined };
}
