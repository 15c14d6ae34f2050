// Building blocks for the tools' schemas. Gemini rejects some JSON Schema keywords, so these offer only plain types and
// enums. Each tool checks ranges itself.
import { type Static, type TProperties, type TSchema, Type } from "typebox";
import { THINKING_LEVELS } from "../core/tool-request.ts";

const about = (description?: string) => (description ? { description } : {});

/** A required string with one of these values. */
export const oneOf = <const Values extends string[]>(...values: Values) =>
  Type.Enum<Values>(values, { type: "string" });

// These are all optional.
export const text = (description?: string) => Type.Optional(Type.String(about(description)));
export const number = (description?: string) => Type.Optional(Type.Number(about(description)));
export const flag = (description?: string) => Type.Optional(Type.Boolean(about(description)));
export const list = <Item extends TSchema>(item: Item, description?: string) =>
  Type.Optional(Type.Array(item, about(description)));
export const texts = (description?: string) => list(Type.String(), description);
export const choice = <const Values extends string[]>(values: Values, description?: string) =>
  Type.Optional(Type.Enum<Values>(values, { type: "string", ...about(description) }));
export const sources = list(Type.Object({ id: text(), title: text(), url: text(), snippet: text() }));

/** For any tool that calls Gemini. The toolbox applies them. */
export const requestOptions = {
  model: text("pro, flash, lite or an id"),
  thinking: choice([...THINKING_LEVELS], "Needs Gemini 3 or later"),
  followUp: text("responseId of a result to continue from"),
};
export const REQUEST_OPTIONS = ["model", "thinking", "followUp"] as const;

export const dryRun = flag("Only list what would be sent, and its price");

export const bypassCache = flag("Reuse no earlier answer");

/** For any tool that searches the web. */
export const searchOptions = {
  maxResults: number("Sources to list, 1-20; default 4"),
  domains: texts("Only these hosts, up to 20; -x.com excludes"),
  recency: choice(["day", "week", "month", "year"], "Prefer pages this recent"),
  useRecall: flag("Reuse the answer to another wording"),
  bypassCache,
};

/** A document that the caller supplies in place of a web search. */
export const document = Type.Object({ url: Type.String(), title: text(), text: text(), snippet: text() });
export type Document = Static<typeof document>;

const WARNINGS = list(Type.Object({ kind: Type.String(), message: Type.String() }));
const ENVELOPE = {
  status: oneOf("ok", "needs_attention", "error"),
  route: text(),
  responseId: text(),
  createdAt: text(),
  spent: Type.Optional(
    Type.Object({
      tokens: Type.Number(),
      searches: Type.Number(),
      dollars: Type.Optional(Type.Number()),
      onPlan: Type.Boolean(),
    }),
  ),
  warnings: texts(),
  gaps: WARNINGS,
  notes: WARNINGS,
  error: Type.Optional(Type.Object({ code: Type.String(), message: Type.String(), retryable: Type.Boolean() })),
};

/** The schema of a structured result, around the tool's own `data`. */
export const output = (data: TProperties) => Type.Object({ ...ENVELOPE, data: Type.Optional(Type.Object(data)) });

export const searchOutput = output({ answer: text(), results: sources, queries: texts(), unverifiedLinks: texts() });
