// The arguments that any call to Gemini takes: its model, its thinking level, and the result that it follows up.
import type { Static, TObject } from "typebox";
import { ArgumentError } from "../core/arguments.ts";
import { currentModelId } from "../core/models.ts";
import type { Call } from "./call.ts";
import type { Tool } from "./define.ts";
import { toolsModel } from "./gemini.ts";
import type { requestOptions } from "./schema.ts";

type RequestOptions = Static<TObject<typeof requestOptions>>;

/** The id becomes part of an address, and an argument of a CLI. */
const MODEL_ID = /^[a-z][a-z\d._-]{0,79}$/;

/** Sets the options on `call`, where tools and the cache find them. Returns any warnings. */
export async function applyRequestOptions(call: Call, { parameters }: Tool, args: RequestOptions): Promise<string[]> {
  if (!("model" in parameters.properties)) return [];
  const { model, thinking, followUp } = args;
  if (model) {
    const id = currentModelId(model);
    if (!MODEL_ID.test(id))
      throw new ArgumentError("model", "must be pro, flash, lite or a model's id", { model: "pro" });
    call.settings = { ...call.settings, toolsModel: id, searchModel: id };
  }
  if (thinking && toolsModel(call.settings).startsWith("gemini-2.")) {
    throw new ArgumentError("thinking", "needs Gemini 3 or later", { model: "flash", thinking });
  }
  call.thinking = thinking;
  if (!followUp) return [];
  const { earlierContentOf } = await import("./follow-up.ts");
  const { content, warnings } = await earlierContentOf(call, followUp.trim());
  call.followUp = { responseId: followUp.trim(), content };
  return warnings;
}
