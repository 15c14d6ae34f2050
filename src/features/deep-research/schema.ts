import { type Static, Type } from "typebox";
import { bypassCache, flag, list, number, output, sources, text } from "../../toolbox/schema.ts";

export const NAME = "gemini_deep_research";
/** The error code of a job that the user was asked about, and said no to. */
export const DECLINED = "GEMINI_DEEP_RESEARCH_DECLINED";

export const parameters = Type.Object({
  query: text("The question to start a job on"),
  id: text("A job to check"),
  cancel: flag("Cancel that job"),
  bypassCache,
});

export type Arguments = Static<typeof parameters>;

const job = Type.Object({
  id: text(),
  state: text(),
  query: text(),
  startedAt: text(),
  progress: text(),
  dollars: number(),
});

export const outputSchema = output({ job: Type.Optional(job), jobs: list(job), answer: text(), sources });
