// Building blocks for the tools' schemas. Parameters are sent with every model request, and Gemini rejects some JSON
// Schema keywords, so these offer only plain types and enums. Each tool checks ranges itself.
import { type Static, type TProperties, type TSchema, Type } from "typebox";
import { THINKING_LEVELS } from "../core/tool-request.ts";

// `Type.Optional` copies its schema twice, and every host builds these at every start, so the common ones are shared.
const TEXT = Type.Optional(Type.String());
const NUMBER = Type.Optional(Type.Number());

/** A required string with one of these values. */
export const oneOf = <const Values extends string[]>(...values: Values) =>
  Type.Enum<Values>(values, { type: "string" });

// These are all optional.
export const text = (description?: string) => (description ? Type.Optional(Type.String({ description })) : TEXT);
export const number = (description?: string) => (description ? Type.Optional(Type.Number({ description })) : NUMBER);
export const list = <Item extends TSchema>(item: Item, description?: string) =>
  Type.Optional(Type.Array(item, description ? { description } : {}));
export const choice = <const Values extends string[]>(...values: Values) => Type.Optional(oneOf(...values));
export const flag = Type.Optional(Type.Boolean());
export const texts = list(Type.String());
export const sources = list(Type.Object({ id: text(), title: text(), url: text(), snippet: text() }));

/** For any tool that calls Gemini. The toolbox applies them. */
export const requestOptions = { model: text(), thinking: choice(...THINKING_LEVELS), followUp: text() };
export const REQUEST_OPTIONS = ["model", "thinking", "followUp"] as const;

export const cacheFlags = { bypassCache: flag, useRecall: flag, bypassRecall: flag };

/** A document that the caller supplies in place of a web search. */
export const document = Type.Object({ url: Type.String(), title: text(), text: text(), snippet: text() });
export type Document = Static<typeof document>;

const STATUS = oneOf("ok", "needs_attention", "error");
const ERROR = Type.Optional(Type.Object({ code: Type.String(), message: Type.String(), retryable: Type.Boolean() }));

/** The schema of a structured result, around the tool's own `data`. */
export const output = (data: TProperties) =>
  Type.Object({
    status: STATUS,
    route: text(),
    responseId: text(),
    createdAt: text(),
    warnings: texts,
    data: Type.Optional(Type.Object(data)),
    error: ERROR,
  });

export const searchOutput = output({ answer: text(), results: sources, queries: texts, unverifiedLinks: texts });
