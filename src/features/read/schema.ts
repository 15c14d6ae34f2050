import { type Static, Type } from "typebox";
import { bypassCache, list, number, output, requestOptions, text } from "../../toolbox/schema.ts";

export const NAME = "gemini_read";

export const parameters = Type.Object({
  urls: Type.Array(Type.String(), { description: "http or https addresses" }),
  question: text("Answer this, instead of returning the pages"),
  ...requestOptions,
  bypassCache,
});

export type Arguments = Static<typeof parameters>;

const page = { id: text(), url: text(), finalUrl: text(), title: text(), outcome: text(), characters: number() };

export const outputSchema = output({
  answer: text(),
  sources: list(Type.Object({ ...page, published: text(), text: text(), textAuthor: text(), fetchError: text() })),
});
