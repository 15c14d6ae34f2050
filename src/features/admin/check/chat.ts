// One chat turn with a tool call, outside the user's session. It resolves to the model's last words.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Agent, ToolMode } from "../../../backends/agent.ts";
import { startBridge } from "../../../backends/bridge/server.ts";
import type { Account } from "../../../core/account.ts";
import type { Content } from "../../../core/events.ts";
import { FailureError } from "../../../core/failure.ts";
import { uniformPolicy } from "../../../core/policy.ts";
import { Conversation } from "../../../sessions/conversation.ts";
import type { ChatDeps, ChatRequest, Ending, Message, Reply } from "../../../sessions/request.ts";
import { limitsOf } from "../../../workspace/policy/limits.ts";

export interface ChatCheck {
  /** What the tool returns. */
  word: string;
  signal?: AbortSignal;
}

/** One provider's chat, as its host lends it to the checks. */
export interface CheckedChat {
  agent: Agent;
  /** Those of a side call. */
  deps: ChatDeps;
  model: string;
  billing: ChatRequest["billing"];
  onCharge: Reply["charge"];
  /** The same turn through the host's own client. */
  chatDirectly(check: ChatCheck): Promise<string>;
}

export const TOOL = {
  name: "get_word",
  description: "Returns the word.",
  parameters: { type: "object", properties: {} },
};
export const PROMPT = "Call the get_word tool, and reply with the word that it returns.";
/** The word is split, so that the answer needs both one of the agent's own tools and one of Pi's. */
const NATIVE_PROMPT =
  "Read start.txt, then call the get_word tool. Reply with the file's text and the tool's result, joined as one word.";
/** A model that is still calling tools after this many steps has failed the check. */
export const MAX_STEPS = 3;

const content = (text: string) => [{ type: "text" as const, text }] satisfies Content[];

export async function chatThroughAgent(
  { deps, model, billing, onCharge }: CheckedChat,
  { account, mode }: { account: Account; mode: ToolMode },
  { word, signal }: ChatCheck,
): Promise<string> {
  const folder = deps.runtime.children.privateFolder();
  const split = mode === "native" ? Math.floor(word.length / 2) : 0;
  writeFileSync(join(folder.path, "start.txt"), word.slice(0, split));
  const conversation = new Conversation(checkDeps(deps, account, mode, folder.path), startBridge);
  const messages: Message[] = [{ role: "user", at: 0, content: content(mode === "native" ? NATIVE_PROMPT : PROMPT) }];
  const request: Omit<ChatRequest, "messages"> = {
    model: { id: model },
    billing,
    signal,
    instructions: () => "",
    tools: () => [TOOL],
    cards: () => new Map(),
    typed: [],
  };
  try {
    for (let step = 0; step < MAX_STEPS; step++) {
      const reply = new PlainReply(onCharge);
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
function checkDeps(deps: ChatDeps, account: Account, mode: ToolMode, cwd: string): ChatDeps {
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
