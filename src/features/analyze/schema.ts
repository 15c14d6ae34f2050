import { type Static, Type } from "typebox";
import { choice, flag, list, output, requestOptions, text, texts } from "../../toolbox/schema.ts";

export const NAME = "gemini_analyze";

export const parameters = Type.Object({
  kind: choice("file", "image"),
  paths: texts,
  git: text("working, staged, a commit or a..b"),
  imagePath: text(),
  imageDataBase64: text(),
  mimeType: text(),
  instructions: text(),
  mode: choice("caption", "objects", "ocr", "detailed"),
  cwd: text(),
  start: text(),
  end: text(),
  ...requestOptions,
  bypassCache: flag,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = output({ text: text(), files: list(Type.Object({ path: text(), mimeType: text() })) });
