import { type Static, Type } from "typebox";
import { choice, flag, list, number, oneOf, output, requestOptions, text, texts } from "../../toolbox/schema.ts";

export const NAME = "gemini_ask";

export const parameters = Type.Object({
  task: oneOf("prompt", "extract", "summarize", "translate", "code_review"),
  prompt: text(),
  content: text(),
  schema: Type.Optional(Type.Unsafe<Record<string, unknown>>({ type: "object" })),
  url: text(),
  title: text(),
  audience: text(),
  style: choice("paragraph", "bullets", "executive"),
  sentenceCount: number(),
  bulletCount: number(),
  maxSourceCharacters: number(),
  text: text(),
  batch: list(Type.Object({ text: Type.String(), id: text() })),
  targetLanguage: text(),
  sourceLanguage: text(),
  tone: text(),
  glossary: list(Type.Object({ source: Type.String(), target: Type.String(), note: text() })),
  preserve: texts,
  preservationRules: texts,
  paths: texts,
  git: text(),
  diff: text(),
  code: text(),
  context: text(),
  language: text(),
  filename: text(),
  focus: list(oneOf("correctness", "security", "performance", "maintainability", "tests", "api", "documentation")),
  severityThreshold: choice("all", "important", "blockers"),
  maxFindings: number(),
  ...requestOptions,
  useCache: flag,
  bypassCache: flag,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = output({
  text: text(),
  extracted: Type.Optional(Type.Unknown()),
  findings: list(
    Type.Object({
      severity: text(),
      file: text(),
      line: number(),
      quote: text(),
      problem: text(),
      fix: text(),
      check: text(),
    }),
  ),
  items: list(Type.Object({ id: text(), text: text() })),
});
