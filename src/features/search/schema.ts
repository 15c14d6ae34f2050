import { type Static, Type } from "typebox";
import { document, list, requestOptions, searchOptions, searchOutput, texts } from "../../toolbox/schema.ts";

export const NAME = "gemini_search";

export const parameters = Type.Object({
  query: Type.String({ description: "What to find out" }),
  queries: texts("Up to 8 more queries, run in parallel"),
  localDocuments: list(document, "Rank these offline instead"),
  ...searchOptions,
  ...requestOptions,
});

export type Arguments = Static<typeof parameters>;

export const outputSchema = searchOutput;
