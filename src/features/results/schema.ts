import { type Static, Type } from "typebox";
import { choice, list, number, oneOf, output, sources, text, texts } from "../../toolbox/schema.ts";

export const NAME = "gemini_results";

export const parameters = Type.Object({
  action: oneOf("get", "recall"),
  responseId: text("get: the id at the end of a result"),
  view: choice(["overview", "source", "raw"], "get"),
  sourceId: text("get: s1, s2… or answer"),
  cursor: text("get: from the previous page"),
  limit: number("get: the page's size"),
  query: text("get: text to find; recall: words to look for"),
  k: number("recall: results to list, 1-20"),
  minScore: number("recall: 0-1"),
  since: text("recall: YYYY-MM-DD"),
  tool: texts("recall: only these tools' results"),
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = output({
  text: text(),
  sources,
  nextCursor: text(),
  hits: list(Type.Object({ responseId: text(), tool: text(), subject: text(), similarity: number() })),
});
