import { type Static, Type } from "typebox";
import {
  bypassCache,
  choice,
  dryRun,
  list,
  number,
  oneOf,
  output,
  requestOptions,
  text,
  texts,
} from "../../toolbox/schema.ts";
import { DEPTHS, TOPICS } from "./request.ts";

export const NAME = "gemini_review";

export const parameters = Type.Object({
  git: text("working, staged, a branch, a commit or main...HEAD. Default: uncommitted work, or else this branch"),
  base: text("Review all since the merge base with this branch, uncommitted work included"),
  paths: texts("Narrow the change; !path excludes. Alone: files to review as they stand"),
  cwd: text("A worktree or nested repository"),
  diff: text("A pasted diff, in place of git"),
  prompt: text("What to look for; with followUp, a question"),
  focus: list(oneOf(...TOPICS), "Topics to concentrate on"),
  depth: choice([...DEPTHS], "quick is one call. Default: thorough, but quick for diff"),
  maxFindings: number("1-50"),
  dryRun,
  ...requestOptions,
  bypassCache,
});

export type Arguments = Static<typeof parameters>;

export const findingList = list(
  Type.Object({
    severity: text(),
    file: text(),
    line: number(),
    quote: text(),
    problem: text(),
    fix: text(),
    check: text(),
    verdict: text(),
    reason: text(),
  }),
);

const reviewed = Type.Object({
  title: text(),
  depth: text(),
  from: text(),
  to: text(),
  commits: number(),
  files: number(),
  added: number(),
  removed: number(),
  shortened: list(Type.Object({ path: text(), how: text() })),
  opened: texts(),
  failed: texts(),
});

export const outputSchema = output({
  text: text(),
  reviewed: Type.Optional(reviewed),
  findings: findingList,
  refuted: findingList,
});
