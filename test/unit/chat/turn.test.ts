import { describe, expect, test } from "vitest";
import { elapse, MemoryChat, RESUMABLE, text } from "../../support/memory-agent.ts";

const STOPPED = { content: text("The turn was stopped."), isError: true };

describe("streaming", () => {
  test("text, thoughts, context size and spend reach Pi's message", async () => {
    const chat = new MemoryChat();
    await chat.send("Hello");
    const usage = { model: "model-a", input: 100, cached: 20, output: 5 };
    chat.session.emit({ type: "thought", text: "Hmm." });
    chat.session.write("Hi, ");
    expect(chat.reply).toMatchObject({ text: "Hi, ", ending: undefined });
    chat.session.emit({ type: "context", tokens: 125 });
    chat.session.emit({ type: "usage", usage });
    chat.session.answer("there.");
    expect(chat.session.prompts).toEqual(["Hello"]);
    expect(chat.reply).toMatchObject({
      text: "Hi, there.",
      thoughts: "Hmm.",
      contextSize: 125,
      ending: { type: "done" },
      charges: [{ calls: [usage], payer: { account: "default", signIn: "api-key" } }],
    });
    expect(chat.conversation.turn).toBeUndefined();
  });

  test("a retract takes back only the text since the last tool call", async () => {
    const chat = new MemoryChat({ backend: RESUMABLE });
    await chat.send("Look");
    chat.session.write("Kept. ");
    chat.session.report("ls", "done");
    chat.session.write("Draft");
    chat.session.emit({ type: "retract" });
    chat.session.answer("Final.");
    expect(chat.reply.text).toBe("Kept. Final.");
  });

  test("what the agent writes between turns becomes a card", async () => {
    const chat = new MemoryChat({ backend: RESUMABLE });
    await chat.exchange("Build it", "Started.");
    chat.session.write("The build passed.");
    chat.session.emit({ type: "context", tokens: 10 });
    expect([...chat.cards.values()].flat()).toMatchObject([{ output: "The build passed." }]);
  });
});

describe("bridged calls", () => {
  test("calls go to Pi one at a time, and what arrives meanwhile waits for Pi's next message", async () => {
    const chat = new MemoryChat();
    await chat.send("Work");
    chat.session.callPi("first");
    chat.session.write("Between.");
    chat.session.callPi("second");
    expect(chat.reply).toMatchObject({ text: "", ending: { call: { name: "bash", args: { command: "first" } } } });

    await chat.returnResult("one");
    expect(chat.reply).toMatchObject({ text: "Between.", ending: { call: { args: { command: "second" } } } });
    await chat.returnResult("two");
    chat.session.answer("Done.");
    expect(chat.session.results.map(({ content }) => content)).toEqual([text("one"), text("two")]);
    expect(chat.session.prompts).toEqual(["Work"]);
    expect(chat.reply.ending).toEqual({ type: "done" });
  });

  test.for([
    ["model", "model-b"],
    ["instructions", "Be thorough."],
  ])("a change of %s while Pi runs a tool goes on in a new session, from the result", async ([field, value]) => {
    const chat = new MemoryChat();
    await chat.send("Work");
    const first = chat.session;
    first.callPi("deploy");
    chat[field] = value;
    await chat.returnResult("DEPLOYED");
    expect(first).toMatchObject({ cancels: 1, results: [STOPPED] });
    expect(chat.session).not.toBe(first);
    expect(chat.session.prompts[0]).toMatch(/have already run.*deploy.*DEPLOYED/s);
  });

  test.for(["pi", "native"] as const)("in %s mode a call that is cancelled in the queue never runs", async (mode) => {
    const chat = new MemoryChat({ backend: { toolMode: () => mode } });
    await chat.send("Work");
    const cancel = new AbortController();
    chat.session.callPi("first");
    chat.session.callPi("cancelled", cancel.signal);
    chat.session.callPi("cancelled before it arrived", AbortSignal.abort());
    chat.session.callPi("last");
    cancel.abort();
    await chat.returnResult("one");
    expect(chat.reply.ending).toMatchObject({ call: { args: { command: "last" } } });
    await chat.returnResult("two");
    chat.session.answer("Done.");
    expect(chat.session.results.map(({ isError }) => isError).sort()).toEqual([false, false, true, true]);
    await chat.send("Next");
    expect(chat.plans).toEqual(["no-session", "continue"]);
  });

  test("the result of a call that is cancelled while Pi runs it comes with the next prompt", async () => {
    const chat = new MemoryChat();
    await chat.send("Work");
    const cancel = new AbortController();
    chat.session.callPi("deploy", cancel.signal);
    cancel.abort();
    await chat.returnResult("DEPLOYED");
    chat.session.answer("It timed out.");
    await chat.exchange("Again", "No need.");
    await chat.send("Thanks");
    expect(chat.session.prompts).toEqual(["Work", expect.stringMatching(/DEPLOYED.*Again/s), "Thanks"]);
  });

  test("such a result survives steering in the same turn", async () => {
    const chat = new MemoryChat({ backend: RESUMABLE });
    await chat.send("Work");
    const cancel = new AbortController();
    chat.session.callPi("deploy", cancel.signal);
    cancel.abort();
    await chat.returnResult("DEPLOYED", "Use tabs");
    chat.session.answer("It timed out.");
    await chat.exchange("Again", "No need.");
    await chat.send("Thanks");
    expect(chat.session.prompts).toEqual(["Work", "Use tabs", expect.stringMatching(/DEPLOYED.*Again/s), "Thanks"]);
  });

  test("giving up on a wait leaves its ticket good", async () => {
    const chat = new MemoryChat({ backend: { toolMode: () => "native" } });
    await chat.send("Work");
    chat.session.callPi("slow");
    await elapse(60_000);
    const wait = (signal?: AbortSignal) => chat.session.offer.call("wait", { ticket: "ticket-1" }, signal);
    void wait(AbortSignal.abort());
    await chat.returnResult("FINISHED");
    expect(await wait()).toMatchObject({ content: text("FINISHED") });
  });

  test("a call between turns is refused", async () => {
    const chat = new MemoryChat();
    await chat.exchange("Hello", "Hi.");
    chat.session.callPi("late");
    await elapse();
    expect(chat.session.results).toMatchObject([{ isError: true }]);
  });

  test("time spent in Pi's tool is not the agent's silence", async () => {
    const chat = new MemoryChat({ settings: { promptIdleTimeoutMs: 1000 } });
    await chat.send("Work");
    chat.session.callPi("sleep 10");
    await elapse(10_000);
    await chat.returnResult("");
    await elapse(800);
    expect(chat.agent.sessions).toMatchObject([{ cancels: 0 }]);
  });
});

describe("Esc", () => {
  test("in mid-answer it cancels the agent, keeps the text and charges the finished model calls", async () => {
    const chat = new MemoryChat();
    await chat.send("Work");
    chat.session.emit({ type: "context", tokens: 500 });
    chat.session.write("Half");
    await chat.pressEscape();
    chat.session.write(" too late");
    expect(chat.session.cancels).toBe(1);
    expect(chat.reply).toMatchObject({ text: "Half", failure: { kind: "cancelled" } });
    expect(chat.reply.charges).toMatchObject([{ calls: [{ input: 500, estimated: true }] }]);
  });

  test("during Pi's tool it refuses the waiting calls, but only once the agent has stopped", async () => {
    const chat = new MemoryChat();
    await chat.send("Work");
    let obey: () => void;
    chat.session.stopped = new Promise((resolve) => {
      obey = resolve;
    });
    chat.session.callPi("first");
    chat.session.callPi("second");
    await chat.pressEscape();
    expect(chat.session).toMatchObject({ cancels: 1, results: [] });
    obey();
    await elapse();
    expect(chat.session.results).toEqual([STOPPED, STOPPED]);
  });

  test("while the agent starts, nothing is sent, and the next prompt uses that process", async () => {
    const chat = new MemoryChat();
    const sending = chat.send("Never mind");
    await Promise.all([chat.pressEscape(), sending]);
    expect(chat.reply.failure.kind).toBe("cancelled");
    expect(chat.agent.sessions).toEqual([]);
    await chat.exchange("Hello", "Hi.");
    expect(chat.agent.processes).toHaveLength(1);
  });

  test("it gives the agent's running call one card, with an unknown outcome", async () => {
    const chat = new MemoryChat({ backend: RESUMABLE });
    await chat.send("Work");
    chat.session.report("make", "running");
    await chat.pressEscape();
    chat.session.report("make", "failed");
    expect([...chat.cards.values()].flat()).toMatchObject([{ title: "make", status: "unknown" }]);
    expect(chat.reply.ending).toMatchObject({ hadSideEffects: true });
  });
});

describe("steering", () => {
  test("during Pi's tool it cancels the prompt, and follows the result in the next one", async () => {
    const chat = new MemoryChat();
    await chat.send("Work");
    chat.session.fate = "kept-without-last-results";
    chat.session.callPi("ls");
    await chat.returnResult("OUTPUT", "USE-TABS");
    expect(chat.agent.sessions).toMatchObject([
      { results: [STOPPED], prompts: ["Work", expect.stringMatching(/OUTPUT.*USE-TABS\s*(<\/user>)?\s*$/s)] },
    ]);
    expect(chat.session.prompts[1]).not.toContain("Work");
  });

  test("an agent that takes a prompt in mid-turn gets the tool's result, and the steering as a prompt", async () => {
    const chat = new MemoryChat({ backend: RESUMABLE });
    await chat.send("Work");
    chat.session.callPi("ls");
    await chat.returnResult("OUTPUT", "USE-TABS");
    expect(chat.agent.sessions).toMatchObject([
      { cancels: 0, results: [{ content: text("OUTPUT") }], prompts: ["Work", "USE-TABS"] },
    ]);
  });

  test("an agent that takes a prompt in mid-turn gets it at once, in the same session", async () => {
    const chat = new MemoryChat({ backend: RESUMABLE });
    await chat.send("Work");
    chat.session.write("Starting.");
    chat.conversation.turn.expectSteering(() => true);
    expect(chat.reply.ending).toEqual({ type: "steered" });
    chat.session.answer("First answer. ");
    await chat.send("Use tabs");
    expect(chat.reply.ending).toBeUndefined();
    chat.session.answer("With tabs.");
    expect(chat.agent.sessions).toMatchObject([{ prompts: ["Work", "Use tabs"], cancels: 0 }]);
    expect(chat.reply).toMatchObject({ text: "First answer. With tabs.", ending: { type: "done" } });
  });

  test("any other agent finishes its tool call, and gets the steering in a new session", async () => {
    const chat = new MemoryChat({ backend: { toolMode: () => "native" } });
    await chat.send("Work");
    chat.session.report("make", "running");
    chat.conversation.turn.expectSteering(() => true);
    expect(chat.reply.ending).toBeUndefined();
    chat.session.report("make", "done");
    expect(chat.reply.ending).toEqual({ type: "steered" });
    await chat.send("Use tabs");
    expect(chat.agent.sessions).toHaveLength(2);
    expect(chat.session.prompts[0]).toMatch(/Work.*make.*Use tabs/s);
  });

  test("steering that has left Pi's queue ends no message", async () => {
    const chat = new MemoryChat({ backend: RESUMABLE });
    await chat.send("Work");
    chat.conversation.turn.expectSteering(() => false);
    chat.session.report("make", "done");
    expect(chat.reply.ending).toBeUndefined();
  });
});
