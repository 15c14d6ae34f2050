// The stand-in's Interactions API, as far as Deep Research uses it. A finished task has the shape of a published
// one. The wording of the refusals is our own.
import type { ApiRequest } from "./api-request.ts";
import type { Refusal } from "./api-rules.ts";

const AGENTS = [
  "deep-research-pro-preview-12-2025",
  "deep-research-preview-04-2026",
  "deep-research-max-preview-04-2026",
];
const PATH = /^\/v1(?:beta)?\/interactions(?:\/([^/?]+)(\/cancel)?)?(?:\?|$)/;

/**
 * The fields of a finished task, in which each claim cites its own source. As in Google's, the text has its own markers
 * and list, and an annotation spans a marker, in bytes, and has no title.
 */
export function finishedTask(claims: [claim: string, url: string][]) {
  let text = "";
  const annotations = claims.map(([claim, url], index) => {
    const start_index = Buffer.byteLength(`${text}${claim} `);
    text += `${claim} [cite: ${index + 1}] `;
    return { type: "url_citation", url, start_index, end_index: Buffer.byteLength(text) - 1 };
  });
  const list = claims.map(([, url], index) => `${index + 1}. [${new URL(url).hostname}](${url})\n`);
  text += `\n\n**Sources:**\n${list.join("")}`;
  const usage = {
    total_input_tokens: 200_000,
    total_tool_use_tokens: 100_000,
    total_output_tokens: 10_000,
    total_thought_tokens: 40_000,
    grounding_tool_count: [{ type: "google_search", count: 50 }],
  };
  return {
    status: "completed",
    steps: [
      { type: "user_input", content: [{ type: "text", text: "The question." }] },
      { type: "model_output", content: [{ type: "text", text, annotations }] },
    ],
    usage,
  };
}

export class InteractionsApi {
  /** Every task that was started. Change one's fields to move it on. */
  readonly tasks: Record<string, any>[] = [];
  /** While this is set, it is the reply to every call. */
  fault?: { json?: unknown };
  readonly #keys = new Map<string, string | undefined>();

  static serves = (path: string): boolean => PATH.test(path);

  answer({ path, body, key }: ApiRequest): { json?: unknown } | Refusal {
    if (this.fault) return this.fault;
    const [, id, isCancel] = PATH.exec(path);
    if (!id) return this.#create(body, key);
    const task = this.tasks.find((each) => each.id === id && this.#keys.get(id) === key);
    if (!task) return { code: 404, message: "Requested entity was not found." };
    if (isCancel && task.status !== "in_progress") return { code: 400, message: "The interaction is not running." };
    if (isCancel) task.status = "cancelled";
    return { json: task };
  }

  #create({ agent, background, store, input }, key?: string): { json: object } | Refusal {
    if (!AGENTS.includes(agent)) return { code: 404, message: "Requested entity was not found." };
    if (!background || store === false || !input)
      return { code: 400, message: "It needs input, background and store." };
    const task = { id: `v1_task${this.tasks.length + 1}`, agent, input, status: "in_progress" };
    this.tasks.push(task);
    this.#keys.set(task.id, key);
    return { json: task };
  }
}
