import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRuntime } from "../../../src/app.ts";
import type { SignIn } from "../../../src/core/account.ts";
import { ChatDispatcher } from "../../../src/hosts/pi/chat/dispatcher.ts";
import { createAssistantMessageEventStream } from "../../../src/hosts/pi/sdk.ts";
import { MemoryChat } from "../../support/memory-agent.ts";

/** A dispatcher with two providers. `gemini-acp` has one account, which is direct while it is on a key. */
function dispatcherOn(signIn: SignIn) {
  const home = mkdtempSync(join(tmpdir(), "pi-gemini-"));
  const runtime = createRuntime({}, () => {}, home);
  onTestFinished(() => {
    runtime.store.close();
    rmSync(home, { recursive: true });
  });
  const credential = { signIn, source: undefined, env: {} };
  const chats = {
    "gemini-acp": new MemoryChat({ signIn: "code-assist" }),
    other: new MemoryChat({ signIn: "business" }),
  };
  const notices: string[] = [];
  const sessionManager = { getSessionId: () => "pi", getSessionFile() {}, getBranch: () => [], getEntries: () => [] };
  const ctx = { cwd: home, sessionManager, modelRegistry: { find() {} } };
  const say = (notice: string) => notices.push(notice);
  const pi = { on() {}, getActiveTools: () => [], getAllTools: () => [] };
  const host: any = {
    runtime,
    say,
    pi,
    context: () => ctx,
    refreshKeys() {},
    askAboutEndpoint() {},
    backoffMs: () => 0,
  };
  // A direct call names its payer, and then sends nothing.
  const problem = { kind: "invalid", message: "Not to be used." };
  const modes = {
    accounts: () => [{ issuer: "memory", name: "default", env: {}, credential, problem }],
    choose: () => ({ mode: credential.signIn === "api-key" ? "direct" : "native" }),
  };
  const agentChats = {
    find: (provider: string) => chats[provider],
    async answer({ agent, handover, stream }) {
      const chat: MemoryChat = chats[agent.provider];
      await chat.send("Hello", handover);
      chat.session.answer("Hi.");
      notices.push(...chat.notices.splice(0));
      stream.push({ type: "done", reason: "stop", message: { stopReason: "stop" } });
    },
  };
  const dispatcher = new ChatDispatcher(host, () => {});
  Object.assign(dispatcher, { chats: async () => agentChats });

  const send = (provider: keyof typeof chats) =>
    dispatcher.answer({
      agent: {
        provider,
        builtInModels: [],
        loadModes: async () => (provider === "other" ? undefined : modes),
      },
      model: { provider, id: "model-a" },
      context: { messages: [] },
      options: { sessionId: "pi", onPayload() {} },
      stream: createAssistantMessageEventStream(),
    } as any);
  return { send, credential, notices };
}

test("a move from a licence to a key is announced, and so is the move back", async () => {
  const { send, credential, notices } = dispatcherOn("code-assist");
  await send("gemini-acp");
  credential.signIn = "api-key";
  await send("gemini-acp");
  await send("gemini-acp");
  expect(notices.splice(0)).toEqual([expect.stringMatching(/sign-in has changed: API key/)]);
  credential.signIn = "code-assist";
  await send("gemini-acp");
  expect(notices).toEqual([expect.stringMatching(/sign-in has changed: Google sign-in/)]);
});

test("a turn on another provider neither takes on a chat's payer nor makes it forgotten", async () => {
  const { send, credential, notices } = dispatcherOn("api-key");
  await send("gemini-acp");
  await send("other");
  expect(notices).toEqual([]);
  credential.source = "GOOGLE_API_KEY";
  await send("gemini-acp");
  expect(notices).toEqual([expect.stringMatching(/sign-in has changed: API key from GOOGLE_API_KEY/)]);
});
