import { type Static, Type } from "typebox";
import { flag, searchOutput } from "../../../toolbox/schema.ts";

export const NAME = "gemini_cli_search";

export const parameters = Type.Object({ query: Type.String(), bypassCache: flag });

export type Arguments = Static<typeof parameters>;

export const outputSchema = searchOutput;
