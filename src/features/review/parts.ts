// Step three: splits a large change into parts of related files, each small enough to be read with care.

import { posix } from "node:path";
import type { FileBlock } from "../../toolbox/packing.ts";
import type { ChangedFile } from "../../workspace/changes/listing.ts";
import type { Rules } from "./rules.ts";

export interface Part {
  paths: string[];
  blocks: FileBlock[];
  rules: Rules[];
  /** Absent where the review has one part. */
  place?: { number: number; count: number };
}

/** About 60,000 tokens. A model reads more than that, and misses more of what it reads. */
const MAX_PART_CHARS = 200_000;
/** The label and the fence around a file. */
const FRAME_CHARS = 100;
/** How the names of tests differ from those of the code that they test. */
const TEST_AFFIX = /^test_|[._-](test|spec)$|(?<=[a-z])Tests?$/;

const sizeOf = (files: ChangedFile[]): number =>
  files.reduce(
    (sum, { path, lines }) => lines.reduce((all, line) => all + line.length + 1, sum + path.length + FRAME_CHARS),
    0,
  );

/** There is always at least one part. A folder's files stay together where they fit, and a test goes with its code. */
export function splitIntoParts(files: ChangedFile[]): ChangedFile[][] {
  if (sizeOf(files) <= MAX_PART_CHARS) return [files];
  const parts: ChangedFile[][] = [];
  let room = 0;
  for (const group of relatedFiles(files)) {
    const size = sizeOf(group);
    if (size > room) {
      parts.push([]);
      room = MAX_PART_CHARS;
    }
    parts.at(-1)?.push(...group);
    room -= size;
  }
  return parts;
}

/** Groups that each fit in a part: a folder, or else a file with its tests, or else a piece of a file. */
function relatedFiles(files: ChangedFile[]): ChangedFile[][] {
  const stemOf = (path: string): string => posix.parse(path).name;
  const code = new Map(
    files.filter(({ path }) => !TEST_AFFIX.test(stemOf(path))).map(({ path }) => [stemOf(path), path]),
  );
  const homeOf = ({ path }: ChangedFile): string =>
    (TEST_AFFIX.test(stemOf(path)) && code.get(stemOf(path).replace(TEST_AFFIX, ""))) || path;
  const divided = (group: ChangedFile[], divide: (group: ChangedFile[]) => ChangedFile[][]): ChangedFile[][] =>
    sizeOf(group) <= MAX_PART_CHARS ? [group] : divide(group);
  return [...Map.groupBy(files, (file) => posix.dirname(homeOf(file))).values()]
    .flatMap((folder) => divided(folder, (group) => [...Map.groupBy(group, homeOf).values()]))
    .flatMap((withTests) => divided(withTests, (group) => group.flatMap(piecesOf).map((piece) => [piece])));
}

function piecesOf(file: ChangedFile): ChangedFile[] {
  const pieces: string[][] = [[]];
  let room = MAX_PART_CHARS;
  for (const line of file.lines) {
    if (line.length >= room) {
      pieces.push([]);
      room = MAX_PART_CHARS;
    }
    pieces.at(-1)?.push(line);
    room -= line.length + 1;
  }
  if (pieces.length === 1) return [file];
  return pieces.map((lines, index) => ({
    ...file,
    lines,
    facts: [...file.facts, `piece ${index + 1} of ${pieces.length}`],
  }));
}
