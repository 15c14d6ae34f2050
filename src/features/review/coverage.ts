// What a review covered, and what it did not. Every result starts with this.

import { relative } from "node:path";
import { formatCount, sum } from "../../core/numbers.ts";
import { plural } from "../../core/text.ts";
import { leftOutMessages, listing, MANY_NAMES } from "../../toolbox/screening.ts";
import type { Shortening } from "../../workspace/changes/listing.ts";
import { linesOf } from "../../workspace/changes/rows.ts";
import { slashed } from "../../workspace/files/patterns.ts";
import type { ReviewMaterial } from "./material.ts";
import type { Depth } from "./request.ts";
import type { Scope } from "./scope.ts";

export interface Coverage {
  title: string;
  /** The two ends of a change in git. `to` may be `working` or `staged`. */
  from?: string;
  to?: string;
  /** The folder that paths start from, within its repository. */
  folder?: string;
  commits: number;
  files: number;
  added: number;
  removed: number;
  /** The lines of files that are reviewed as they stand, and of pasted code. */
  lines: number;
  shortened: { path: string; how: Shortening | "rules cut" }[];
  rules: string[];
  /** These three are known once Gemini has answered. `depth` is the one that ran. */
  depth?: Depth;
  opened?: string[];
  failed?: string[];
}

export function coverageOf(
  { title, change, changed, standing, code }: Scope,
  rules: ReviewMaterial["rules"] = [],
): Coverage {
  const texts = [...(standing?.files ?? []), ...(code ? [code.passage] : [])];
  return {
    title,
    from: change?.comparison.from,
    to: change?.comparison.to,
    folder: change && slashed(relative(change.repository.top, change.repository.folder)),
    commits: change?.commits.length ?? 0,
    files: new Set(changed.flatMap(({ path }) => path || [])).size + (standing?.files.length ?? 0),
    added: sum(changed.map(({ added }) => added)),
    removed: sum(changed.map(({ removed }) => removed)),
    lines: sum(texts.map(({ text = "" }) => linesOf(text).length)),
    shortened: [
      ...changed.flatMap(({ path, shortened }) => (shortened ? { path: path || "the diff", how: shortened } : [])),
      ...rules.flatMap(({ path, isCut }) => (isCut ? { path, how: "rules cut" as const } : [])),
    ],
    rules: rules.map(({ path }) => path),
  };
}

/** Such as "the changes in main...HEAD: 2 commits, 3 files, +12 -4 lines". */
export function extentOf({ title, commits, files, added, removed, lines }: Coverage): string {
  const counts = [
    commits > 0 && plural(commits, "commit"),
    files > 0 && plural(files, "file"),
    added + removed > 0 && `+${formatCount(added)} -${formatCount(removed)} lines`,
    lines > 0 && plural(lines, "line"),
  ].filter(Boolean);
  return counts.length > 0 ? `${title}: ${counts.join(", ")}` : title;
}

/** A sentence for each way in which the review saw less than the change, or more. */
export function detailsOf(
  { change, leftOut }: Scope,
  { shortened, rules, opened = [], failed = [] }: Coverage,
): string[] {
  const list = (heading: string, names: string[]): string[] =>
    names.length > 0 ? [listing(heading, names, MANY_NAMES)] : [];
  return [
    ...[change?.comparison.caution ?? []].flat(),
    ...list("Not reviewed, since their part failed", failed),
    ...leftOutMessages(leftOut, MANY_NAMES),
    ...[...Map.groupBy(shortened, ({ how }) => how)].flatMap(([how, files]) =>
      list(
        `Shortened (${how})`,
        files.map(({ path }) => path),
      ),
    ),
    ...list("Rules", rules),
    ...list("Opened", opened),
  ];
}
