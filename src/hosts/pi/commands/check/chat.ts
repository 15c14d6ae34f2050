// One chat turn with a tool call, outside the user's session. Each function resolves to the model's last words.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ToolMode } from "../../../../backends/agent.ts";
import { startBridge } from "../../../../backends/bridge/server.ts";
import type { Account } from "../../../../core/account.ts";
import type { Content } from "../../../../core/events.ts";
import { FailureError, type FailureKind } from "../../../../core/failure.ts";
import { uniformPolicy } from "../../../../core/policy.ts";
import { Conversation } from "../../../../sessions/conversation.ts";
import type { ChatDeps, ChatRequest, Ending, Message, Reply } from "../../../../sessions/request.ts";
import { limitsOf } from "../../../../workspace/policy/limits.ts";
import type { AgentChat } from "../../chat/agent-chat.ts";
import { addToSessionTotal, billingFor } from "../../chat/billing.ts";
import type { Host } from "../../host.ts";
import { type Api, contentText, type ExtensionContext, type Model, type Message as PiMessage } from "../../sdk.ts";

export interface ChatCheck {
  model: Model<Api>;
  /** What the tool returns. */
  word: string;
  signal?: AbortSignal;
}

const TOOL = { name: "get_word", description: "Returns the word.", parameters: { type: "object", properties: {} } };
const PROMPT = "Call the get_word tool, and reply with the word that it returns.";
/** The word is split, so that the answer needs both one of the agent's own tools and one of Pi's. */
const NATIVE_PROMPT =
  "Read start.txt, then call the get_word tool. Reply with the file's text and the tool's result, joined as one word.";
/** A model that is still calling tools after this many steps has failed the check. */
const MAX_STEPS = 3;

const content = (text: string) => [{ type: "text" as const, text }] satisfies Content[];

export async function chatDirectly(ctx: ExtensionContext, { model, word, signal }: ChatCheck): Promise<string> {
  const messages: PiMessage[] = [{ role: "user", content: PROMPT, timestamp: Date.now() }];
  for (let step = 0; step < MAX_STEPS; step++) {
    const reply = await ctx.modelRegistry.complete(model, { messages, tools: [TOOL] }, { signal });
    if (reply.errorMessage) {
      const kind = (reply.diagnostics?.[0]?.type ?? "invalid") as FailureKind;
      throw new FailureError({ kind, message: reply.errorMessage });
    }
    const calls = reply.content.filter((block) => block.type === "toolCall");
    if (calls.length === 0) return contentText(reply.content);
    const result = { role: "toolResult" as const, content: content(word), isError: false, timestamp: Date.now() };
    messages.push(reply, ...calls.map(({ id, name }) => ({ ...result, toolCallId: id, toolName: name })));
  }
  return "";
}

export async function chatThroughAgent(
  host: Host,
  { chat, account, mode }: { chat: AgentChat; account: Account; mode: ToolMode },
  { model, word, signal }: ChatCheck,
): Promise<string> {
  const folder = host.runtime.children.privateFolder();
  const split = mode === "native" ? Math.floor(word.length / 2) : 0;
  writeFileSync(join(folder.path, "start.txt"), word.slice(0, split));
  const conversation = new Conversation(checkDeps(chat, account, mode, folder.path), startBridge);
  const messages: Message[] = [{ role: "user", at: 0, content: content(mode === "native" ? NATIVE_PROMPT : PROMPT) }];
  const request: Omit<ChatRequest, "messages"> = {
    model: { id: model.id },
    billing: billingFor(host, model),
    signal,
    instructions: () => "",
    tools: () => [TOOL],
    cards: () => new Map(),
    typed: [],
  };
  try {
    for (let step = 0; step < MAX_STEPS; step++) {
      const reply = new PlainReply((calls, payer) => addToSessionTotal(host, model, calls, payer));
      conversation.answer({ ...request, messages: [...messages] }, reply);
      const ending = await reply.ending;
      if (ending.type === "failed") throw new FailureError(ending.failure);
      if (ending.type !== "tool") return reply.text;
      const { id, name } = ending.call;
      messages.push(
        { role: "assistant", at: 0, text: reply.text, calls: [ending.call] },
        { role: "tool", at: 0, callId: id, name, content: content(word.slice(split)), isError: false },
      );
    }
    return "";
  } finally {
    await conversation.close();
    folder.remove();
  }
}

/** A side call that is held to one account and mode. In `native` mode it may read `cwd`, and do nothing else. */
function checkDeps({ sideCallDeps: deps }: AgentChat, account: Account, mode: ToolMode, cwd: string): ChatDeps {
  const policy = { ...uniformPolicy(false), filesystemRead: true };
  const tools = { active: ["read"], registered: ["read"] };
  const limits = limitsOf(deps.runtime, { folder: cwd, tools, trusted: true, policy, deniedPaths: [] });
  return {
    runtime: deps.runtime,
    backend: { ...deps.backend, sideCallMode: mode, accounts: () => [account] },
    host: {
      ...deps.host,
      limits: async () => limits,
      approve: async ({ kind, paths }) => kind === "read" && paths.every((path) => path.endsWith("start.txt")),
      say() {},
    },
  };
}

/** Collects a reply's text, and shows nothing. */
class PlainReply implements Reply {
  text = "";
  readonly charge: Reply["charge"];
  readonly end: Reply["end"];
  readonly ending: Promise<Ending>;

  constructor(charge: Reply["charge"]) {
    const { promise, resolve } = Promise.withResolvers<Ending>();
    [this.charge, this.end, this.ending] = [charge, resolve, promise];
  }

  write(kind: "text" | "thought", delta: string): void {
    if (kind === "text") this.text += delta;
  }

  retract(): void {
    this.text = "";
  }

  settle(): void {}
  setSession(): void {}
  setContextSize(): void {}
}
