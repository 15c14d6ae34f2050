import { type Static, Type } from "typebox";
import {
  bypassCache,
  choice,
  dryRun,
  flag,
  list,
  number,
  output,
  requestOptions,
  text,
  texts,
} from "../../toolbox/schema.ts";

export const NAME = "gemini_analyze";

export const parameters = Type.Object({
  paths: texts("Files, folders, globs or YouTube addresses; !x excludes"),
  git: text("A change: working, staged, a branch, a commit or main...HEAD"),
  imageDataBase64: text("An image or PDF that is in no file"),
  instructions: text("What to do with them"),
  explore: flag("Gemini opens only the files it needs, so any size of codebase fits"),
  mode: choice(["caption", "objects", "ocr", "detailed"], "For images and PDFs"),
  cwd: text("Where relative paths start"),
  start: text("Where to start in a recording, such as 1:30"),
  end: text("Where to stop in a recording"),
  dryRun,
  ...requestOptions,
  bypassCache,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = output({
  text: text(),
  files: list(Type.Object({ path: text(), mimeType: text() })),
  opened: texts(),
  quotations: list(Type.Object({ file: text(), line: number(), quote: text(), check: text() })),
});
