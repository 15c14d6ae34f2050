import { type Static, Type } from "typebox";
import { choice, flag, list, number, oneOf, output, sources, text, texts } from "../../toolbox/schema.ts";

export const NAME = "gemini_results";

export const parameters = Type.Object({
  action: oneOf("get", "recall"),
  responseId: text(),
  view: choice("overview", "source", "raw"),
  sourceId: text(),
  cursor: text(),
  limit: number(),
  query: text(),
  k: number(),
  minScore: number("0-1"),
  since: text("YYYY-MM-DD"),
  tool: texts,
  bypassCache: flag,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = output({
  text: text(),
  sources,
  nextCursor: text(),
  hits: list(Type.Object({ responseId: text(), tool: text(), subject: text(), similarity: number() })),
});
