// A stand-in for a host's own model, on Anthropic's Messages API and OpenAI's Responses API.
// It makes the calls that it is given, one to a request, and keeps what the host showed it.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../../toolbox/tools/support.ts";

export interface Step {
  tool: string;
  args: object;
  /** What the user does first. */
  before?(): Promise<unknown>;
}

type Event = { type: string; [field: string]: unknown };
/** A call as one API spells it, less its id. */
type Call = { name: string; input: unknown };

interface Dialect {
  /** The text of each tool result in the request, by the id of its call. */
  resultsIn(body): Map<string, string>;
  /** The call that makes this step, or else one that gets the host ready for it. */
  callFor(step: Step, body): Promise<{ call: Call; isStep: boolean }>;
  /** With no call, the reply ends the turn. */
  reply(id: string, call?: Call): Event[];
}

const textOf = (content): string =>
  typeof content === "string" ? content : content.map(({ text = "" }) => text).join("\n");

const anthropic: Dialect = {
  resultsIn: ({ messages }) =>
    new Map(
      messages
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === "tool_result")
        .map(({ tool_use_id, content }) => [tool_use_id, textOf(content)]),
    ),
  async callFor({ tool, args }, body) {
    const declared = body.tools.find(({ name }) => name.endsWith(tool));
    if (declared) return { call: { name: declared.name, input: args }, isStep: true };
    // Claude Code gives only the names of MCP tools, until the model asks for one.
    const [name] = new RegExp(`mcp__[\\w-]+__${tool}\\b`).exec(JSON.stringify(body)) ?? [tool];
    return { call: { name: "ToolSearch", input: { query: `select:${name}` } }, isStep: false };
  },
  reply(id, call) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id, name: call.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "Finished." },
        ];
    return [
      {
        type: "message_start",
        message: { id: `msg_${id}`, type: "message", role: "assistant", model: "stand-in", content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/** Codex's default model reaches MCP tools from JavaScript. Printing the whole result is the most that it can show. */
const openai: Dialect = {
  resultsIn: ({ input }) =>
    new Map(
      input
        .filter(({ type }) => type === "custom_tool_call_output")
        .map(({ call_id, output }) => [call_id, textOf(output)]),
    ),
  async callFor({ tool, args }, body) {
    // Codex starts its turn without a server that is slow to start, and announces it in a later request.
    if (!JSON.stringify(body).includes("mcp__gemini")) {
      await sleep(500);
      return { call: { name: "exec", input: 'text("Waiting.")' }, isStep: false };
    }
    const script = [
      '// @exec: {"yield_time_ms": 120000}',
      `const { name } = ALL_TOOLS.find(({ name }) => name.endsWith("${tool}"));`,
      `text(await tools[name](${JSON.stringify(args)}));`,
    ];
    return { call: { name: "exec", input: script.join("\n") }, isStep: true };
  },
  reply(id, call) {
    const item = call
      ? { type: "custom_tool_call", call_id: id, ...call }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Finished." }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id } },
    ];
  },
};

const DIALECTS: Record<string, Dialect> = { "/v1/messages": anthropic, "/v1/responses": openai };
/** A host that never offers a tool must fail the test, not hang it. */
const MAX_REQUESTS = 60;

export async function startModel(steps: Step[]) {
  const callIds: string[] = [];
  let requests = 0;
  const model = {
    url: "",
    /** The request, as JSON, on which the model chose its first step or the search for it. */
    opening: "",
    /** What it was shown as the result of each step. */
    shown: [] as string[],
  };

  async function nextCall(dialect: Dialect, body, id: string): Promise<Call | undefined> {
    const results = dialect.resultsIn(body);
    model.shown = callIds.map((callId, index) => model.shown[index] ?? results.get(callId));
    const step = steps[callIds.length];
    if (!step || requests > MAX_REQUESTS) return undefined;
    const { call, isStep } = await dialect.callFor(step, body);
    if (call.name === "ToolSearch" || isStep) model.opening ||= JSON.stringify(body);
    if (!isStep) return call;
    await step.before?.();
    callIds.push(id);
    return call;
  }

  ({ url: model.url } = await serve(async (request, response) => {
    const dialect = request.method === "POST" && DIALECTS[request.url.split("?")[0]];
    if (!dialect) return void response.writeHead(404).end();
    const body: any = await json(request);
    const id = `call_${++requests}`;
    // A request with no tools is a side call, such as for a title.
    const isSideCall = dialect === anthropic && !body.tools?.length;
    const events = dialect.reply(id, isSideCall ? undefined : await nextCall(dialect, body, id));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  }));
  return model;
}
