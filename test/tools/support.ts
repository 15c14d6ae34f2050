import { openPi } from "../support/fixtures.ts";
import { type ApiRequest, callPart, type Script, say } from "../support/gemini-api.ts";
import { textOf } from "../support/pi.ts";

export const OTHER_MODEL = "google/gemini-3.8-flash";

/** Pi's own turns declare Pi's tools. A tool request declares none, or those for looking through a project. */
export const isToolRequest = ({ tools }: ApiRequest): boolean => tools.length === 0 || tools.includes("search_files");

/** A model that makes the tool calls which a prompt lists as JSON. `script` answers what the tools then ask. */
export const obedient =
  (script?: Script): Script =>
  (request) => {
    if (isToolRequest(request)) return script?.(request);
    if (request.results.length > 0 || !request.prompt.startsWith("[[")) return say("Done.");
    return { chunks: [JSON.parse(request.prompt).map(([name, args]) => callPart(name, args))] };
  };

/** Real Pi on its own Google provider, with our tools on the `api` route. */
export async function openTools({ script, ...options }: Parameters<typeof openPi>[0] = {}) {
  const settings = { routes: ["api"], ...options.settings };
  const opened = await openPi({ model: OTHER_MODEL, ...options, settings, script: obedient(script) });
  const together = async (...calls: [name: string, args: object][]) => {
    const { messages } = await opened.pi.ask(JSON.stringify(calls));
    return messages.filter(({ role }) => role === "toolResult").map((result) => ({ ...result, text: textOf(result) }));
  };
  return {
    ...opened,
    together,
    use: async (name: string, args: object = {}) => (await together([name, args]))[0],
    toolRequests: () => opened.api.requests.filter(isToolRequest),
    /** The tools that the model is offered now. */
    async offered(): Promise<string[]> {
      await opened.pi.ask("Hello");
      return opened.api.requests.at(-1).tools;
    },
  };
}
