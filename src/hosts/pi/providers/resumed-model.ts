// Pi restores a session's model only if it is listed, and otherwise moves the session to another, on any provider.
import { type ExtensionContext, parseArgs } from "../sdk.ts";

export interface ModelName {
  provider: string;
  id: string;
}

/** The model that the session's branch last used, if Pi could not find it and nobody asked for another. */
export function unlistedModelOf({ sessionManager, modelRegistry }: ExtensionContext): ModelName | undefined {
  const last = sessionManager
    .getBranch()
    .flatMap((entry): ModelName[] => {
      if (entry.type === "model_change") return [{ provider: entry.provider, id: entry.modelId }];
      const message = entry.type === "message" ? entry.message : undefined;
      return message?.role === "assistant" ? [{ provider: message.provider, id: message.model }] : [];
    })
    .at(-1);
  return last && !modelRegistry.find(last.provider, last.id) && !mayHaveChosenModel() ? last : undefined;
}

/** Pi does not say where its model came from. A program built on Pi's SDK may have passed one, with no flag to show it. */
function mayHaveChosenModel(): boolean {
  const isPiItself = process.title === "pi" || process.title === "pi-rpc";
  return !isPiItself || parseArgs(process.argv.slice(2)).model !== undefined;
}
