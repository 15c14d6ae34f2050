import { type Static, Type } from "typebox";
import { cacheFlags, choice, document, list, number, requestOptions, searchOutput } from "../../toolbox/schema.ts";

export const NAME = "gemini_search";

export const parameters = Type.Object({
  query: Type.String(),
  queries: list(Type.String(), "More queries, run in parallel"),
  maxResults: number("1-20"),
  domains: list(Type.String(), "Only these; -x.com excludes"),
  recency: choice("day", "week", "month", "year"),
  localDocuments: list(document, "Rank these offline instead"),
  ...requestOptions,
  ...cacheFlags,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = searchOutput;
