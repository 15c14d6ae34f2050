import { type Static, Type } from "typebox";
import { bypassCache, searchOutput } from "../../../toolbox/schema.ts";

export const NAME = "gemini_cli_search";

export const parameters = Type.Object({ query: Type.String({ description: "What to find out" }), bypassCache });

export type Arguments = Static<typeof parameters>;

export const outputSchema = searchOutput;
