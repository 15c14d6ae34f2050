import { type Static, Type } from "typebox";
import {
  cacheFlags,
  choice,
  document,
  flag,
  list,
  number,
  output,
  requestOptions,
  sources,
  text,
  texts,
} from "../../toolbox/schema.ts";

export const NAME = "gemini_research";

export const parameters = Type.Object({
  query: Type.String(),
  claims: texts,
  maxResults: number(),
  domains: texts,
  recency: choice("day", "week", "month", "year"),
  hydrateSources: flag,
  hydrationMode: choice("none", "fetch"),
  sources: list(document),
  useCache: flag,
  ...requestOptions,
  ...cacheFlags,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = output({
  summary: text(),
  sources,
  claims: list(Type.Object({ claim: text(), verdict: text(), sourceId: text(), url: text(), quotation: text() })),
  findings: list(Type.Object({ sourceId: text(), text: text() })),
  citations: list(Type.Object({ sourceId: text(), url: text(), text: text(), check: text() })),
});
