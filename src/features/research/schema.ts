import { type Static, Type } from "typebox";
import {
  document,
  flag,
  list,
  output,
  requestOptions,
  searchOptions,
  sources,
  text,
  texts,
} from "../../toolbox/schema.ts";

export const NAME = "gemini_research";

export const parameters = Type.Object({
  query: text("What to research; optional with claims"),
  claims: texts("Up to 10 statements to fact-check"),
  hydrateSources: flag("Fetch the pages and check the quotations"),
  sources: list(document, "Use these instead of a web search"),
  useCache: flag("Reuse an answer up to 7 days old"),
  ...searchOptions,
  ...requestOptions,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = output({
  summary: text(),
  sources,
  claims: list(Type.Object({ claim: text(), verdict: text(), sourceId: text(), url: text(), quotation: text() })),
  findings: list(Type.Object({ sourceId: text(), text: text() })),
  citations: list(Type.Object({ sourceId: text(), url: text(), text: text(), check: text() })),
});
