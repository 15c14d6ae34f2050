import { type Static, Type } from "typebox";
import {
  bypassCache,
  choice,
  dryRun,
  flag,
  list,
  number,
  oneOf,
  output,
  requestOptions,
  text,
  texts,
} from "../../toolbox/schema.ts";
import { TOPICS } from "../review/request.ts";
import { findingList } from "../review/schema.ts";

export const NAME = "gemini_ask";

export const parameters = Type.Object({
  task: choice(["prompt", "extract", "summarize", "translate", "code_review"], "Inferred if left out"),
  prompt: text("The question, or more instructions"),
  content: text("The text to work on"),
  url: text("A page to fetch and work on"),
  paths: texts("Files, folders or globs to work on"),
  schema: Type.Optional(
    Type.Unsafe<Record<string, unknown>>({ type: "object", description: "prompt, extract: the answer's JSON Schema" }),
  ),
  context: text("Background"),
  targetLanguage: text("The answer's language"),
  tone: text("Such as formal"),
  audience: text("Who will read it"),
  title: text("summarize: the source's title"),
  style: choice(["paragraph", "bullets", "executive"], "summarize: the form"),
  sentenceCount: number("summarize: 1-20"),
  bulletCount: number("summarize: 1-20"),
  maxSourceCharacters: number("summarize: read only so many"),
  batch: list(Type.Object({ text: Type.String(), id: text() }), "translate: up to 20 texts"),
  sourceLanguage: text("translate: from this"),
  glossary: list(Type.Object({ source: Type.String(), target: Type.String(), note: text() }), "translate: fixed terms"),
  preserve: texts("translate: terms to leave unchanged"),
  preservationRules: texts("translate: rules on what to keep"),
  git: text("code_review: working, staged, a branch, a commit or main...HEAD"),
  diff: text("code_review: a pasted diff"),
  code: text("code_review: pasted code"),
  language: text("code_review: the code's language"),
  filename: text("code_review: the pasted code's name"),
  focus: list(oneOf(...TOPICS), "code_review: what to look for"),
  severityThreshold: choice(["all", "important", "blockers"], "code_review: what to report"),
  maxFindings: number("code_review: 1-50"),
  ...requestOptions,
  useCache: flag("Reuse an answer; the default but for task prompt"),
  bypassCache,
  dryRun,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = output({
  text: text(),
  extracted: Type.Optional(Type.Unknown()),
  findings: findingList,
  items: list(Type.Object({ id: text(), text: text() })),
});
