// The arguments that any call to Gemini takes: its model, its thinking level, and the result that it follows up.

import type { Static, TObject } from "typebox";
import { ArgumentError } from "../core/arguments.ts";
import { currentModelId } from "../core/models.ts";
import type { Settings } from "../core/settings.ts";
import type { Note } from "../core/warning.ts";
import type { Call } from "./call.ts";
import type { Tool } from "./define.ts";
import { toolsModel } from "./gemini.ts";
import type { requestOptions } from "./schema.ts";

type RequestOptions = Static<TObject<typeof requestOptions>>;

/** The id becomes part of an address, and an argument of a CLI. */
const MODEL_ID = /^[a-z][a-z\d._-]{0,79}$/;

/** The call with these options in force, and any notes on the result that it follows up. */
export async function withRequestOptions(
  plain: Call,
  { parameters }: Tool,
  args: RequestOptions,
): Promise<{ call: Call; notes: Note[] }> {
  if (!("model" in parameters.properties)) return { call: plain, notes: [] };
  const { thinking } = args;
  const named = args.model ? withModel(plain.settings, args.model) : undefined;
  const responseId = args.followUp?.trim();
  const earlier = responseId ? await (await import("./follow-up.ts")).followUpOn(plain, responseId) : undefined;
  const settings = named ?? (earlier?.model ? withModel(plain.settings, earlier.model) : plain.settings);
  if (thinking && toolsModel(settings).startsWith("gemini-2.")) {
    throw new ArgumentError("thinking", "needs Gemini 3 or later", { model: "flash", thinking });
  }
  const followUp = earlier?.followUp;
  const run: Call["run"] = (request) => {
    // Earlier material could tell a model that can fetch to send it somewhere.
    const before = followUp && !request.needsUrlContext ? followUp.content : [];
    return plain.run({ thinking, ...request, content: [...before, ...request.content] });
  };
  return { call: { ...plain, settings, thinking, followUp, run }, notes: earlier?.notes ?? [] };
}

function withModel(settings: Settings, name: string): Settings {
  const id = currentModelId(name);
  if (!MODEL_ID.test(id))
    throw new ArgumentError("model", "must be pro, flash, lite or a model's id", { model: "pro" });
  return { ...settings, toolsModel: id, searchModel: id };
}
