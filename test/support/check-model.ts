// A model that passes `/gemini-config check`, but only by reading what it was sent.
import { type ApiRequest, call, retrieved, type Script, say } from "./gemini-api.ts";

const WORD = /plum\d{6}/;

function chatStep({ history, tools }: ApiRequest) {
  const needsFile = history.includes("start.txt");
  const [start] = /plum\d(?!\d)/.exec(history) ?? [];
  if (needsFile && !start) return call("read_file", { file_path: "start.txt" });
  const [, rest] = /get_word","response":.*?((?:plum\d)?\d{5})/.exec(history) ?? [];
  if (!rest) return call(tools.find((name) => name.endsWith("get_word")));
  return say(needsFile ? start + rest : rest);
}

/** It reports a bug only if its line is in what it was sent, and so has to look for the caller. */
function reviewStep({ history, tools, results }: ApiRequest) {
  if (history.includes("try to refute"))
    return say('{"verdicts": [{"id": 1, "verdict": "confirmed", "reason": "So it is."}]}');
  if (results.length === 0)
    return call(
      tools.find((name) => name.endsWith("search_files")),
      { pattern: "inStock" },
    );
  const bugs = { "cart.js": "let at = 1", "orders.js": "query.email", "checkout.js": "!inStock(shelf, sku)" };
  const seen = Object.entries(bugs).filter(([, quote]) => history.includes(quote));
  const words = { line: 1, severity: "blocker", problem: "A wrong result, or an injection.", fix: "Undo it." };
  return say(JSON.stringify({ findings: seen.map(([file, quote]) => ({ file, quote, ...words })) }));
}

export const passesChecks: Script = (request) => {
  const { kind, tools, history, results, body } = request;
  if (kind !== "chat") return undefined;
  if (tools.some((name) => name.endsWith("get_word"))) return chatStep(request);
  if (tools.some((name) => name.endsWith("search_files"))) return reviewStep(request);
  if (tools.includes("google_web_search"))
    return results.length ? undefined : call("google_web_search", { query: "q" });
  const [address] = (body.tools?.some(({ urlContext }) => urlContext) && /https:\S+/.exec(request.prompt)) || [];
  if (address) return retrieved(address, "SUCCESS", "Example Domain");
  const [field] = Object.keys(body.generationConfig?.responseJsonSchema?.properties ?? {});
  if (field) return say(JSON.stringify({ [field]: WORD.exec(history)[0] }));
  if (/"mimeType":"audio\/wav"/.test(history)) return say("Tone.");
  if (/"fileUri":"https:\/\/www\.youtube/.test(history)) return say("Elephants.");
  const file = body.contents.flatMap(({ parts }) => parts).find(({ inlineData }) => inlineData)?.inlineData;
  if (file?.mimeType === "image/png") return say("Red.");
  const [word] = WORD.exec(file ? Buffer.from(file.data, "base64").toString() : history) ?? [];
  return word && say(word);
};
